// The kernel sends SIGPIPE to the thread that wrote. So the thread blocks it for the call, and then takes it away.

#include "platform/linux/send_file.hpp"

#include <sys/sendfile.h>

#include <cerrno>
#include <csignal>

namespace pinwheel::detail {
namespace {

bool isSigpipePending() noexcept {
    sigset_t pending{};
    sigpending(&pending);
    return sigismember(&pending, SIGPIPE) == 1;
}

} // namespace

ssize_t sendFileWithoutSigpipe(int socket, int file, std::uint64_t offset, std::size_t length) noexcept {
    sigset_t sigpipe{};
    sigemptyset(&sigpipe);
    sigaddset(&sigpipe, SIGPIPE);
    sigset_t previousMask{};
    pthread_sigmask(SIG_BLOCK, &sigpipe, &previousMask);
    const bool wasBlocked = sigismember(&previousMask, SIGPIPE) == 1;
    const bool wasPending = wasBlocked && isSigpipePending(); // then it is the program's own, and must stay

    auto position = static_cast<off_t>(offset);
    const ssize_t count = sendfile(socket, file, &position, length);
    const int error = errno;

    // A connection that breaks after some bytes have gone raises the signal too, though the call gives their count.
    const bool mayHaveRaised = count < 0 ? error == EPIPE : static_cast<std::size_t>(count) < length;
    if (mayHaveRaised && !wasPending) {
        const timespec noWait{};
        sigtimedwait(&sigpipe, nullptr, &noWait);
    }
    if (!wasBlocked) pthread_sigmask(SIG_UNBLOCK, &sigpipe, nullptr);
    errno = error;
    return count;
}

} // namespace pinwheel::detail
