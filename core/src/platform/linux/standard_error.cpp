#include "platform/linux/standard_error.hpp"

#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

namespace pinwheel::detail {
namespace {

/// While this object lives, the thread's writes to a broken pipe fail without a signal.
class NoSigpipe : NonCopyable {
public:
    NoSigpipe() noexcept {
        sigemptyset(&sigpipe_);
        sigaddset(&sigpipe_, SIGPIPE);
        pthread_sigmask(SIG_BLOCK, &sigpipe_, &previousMask_);
        sigset_t pending{};
        sigpending(&pending);
        wasPending_ = sigismember(&pending, SIGPIPE) == 1;
    }

    ~NoSigpipe() {
        const timespec noWait{};
        if (!wasPending_) sigtimedwait(&sigpipe_, nullptr, &noWait);
        pthread_sigmask(SIG_SETMASK, &previousMask_, nullptr);
    }

private:
    sigset_t sigpipe_{};
    sigset_t previousMask_{};
    bool wasPending_;
};

/// In the manner of `write`.
ssize_t writeToPipeOrTerminal(std::string_view text) noexcept {
    const NoSigpipe noSigpipe;
    // O_NONBLOCK on stderr itself would reach every process that shares it, so it is opened afresh.
    const Descriptor own{open("/proc/self/fd/2", O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    if (own.get() >= 0) return write(own.get(), text.data(), text.size());

    // Stderr is another user's, or no descriptor is left. A pipe that polls as writable has room for PIPE_BUF bytes.
    pollfd wanted{STDERR_FILENO, POLLOUT, 0};
    if (poll(&wanted, 1, 0) != 1) return 0;
    return write(STDERR_FILENO, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
}

ssize_t writeSome(mode_t type, std::string_view text) noexcept {
    if (S_ISSOCK(type)) return send(STDERR_FILENO, text.data(), text.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (S_ISFIFO(type) || S_ISCHR(type)) return writeToPipeOrTerminal(text);
    return write(STDERR_FILENO, text.data(), text.size()); // a file has no reader to wait for
}

} // namespace

std::size_t writeToStderr(std::string_view text) noexcept {
    struct stat status{};
    if (fstat(STDERR_FILENO, &status) != 0) return 0;
    std::size_t written = 0;
    while (written < text.size()) {
        const ssize_t count = writeSome(status.st_mode, text.substr(written));
        if (count <= 0) break;
        written += static_cast<std::size_t>(count);
    }
    return written;
}

std::array<char, 16> thisThreadsName() noexcept {
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    return name;
}

} // namespace pinwheel::detail
