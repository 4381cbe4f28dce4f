#include "process.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/address.hpp>

#include <sys/resource.h>
#include <sys/socket.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace pinwheel::detail {
namespace {

/// `path` begins with `@` for an abstract name.
Result<void> sendDatagram(const std::string& path, std::string_view bytes) {
    const Address address = PINWHEEL_TRY(Address::parse("unix:" + path));
    const Descriptor fd = PINWHEEL_TRY(Descriptor::from(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)));
    const ssize_t count = sendto(fd.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL, address.data(), address.size());
    if (count < 0) return failure(systemError(errno));
    return {};
}

} // namespace

void raiseDescriptorLimit() noexcept {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &limit); // the program can still run, with fewer connections
}

void announce(std::string_view text) noexcept {
    // A server whose stdout is closed or full can still serve.
    (void)std::fwrite(text.data(), 1, text.size(), stdout);
    (void)std::fflush(stdout);
}

void notifyServiceManager(std::string_view state) {
    const char* path = secure_getenv("NOTIFY_SOCKET");
    if (path == nullptr || *path == '\0') return;
    const Result<void> sent = sendDatagram(path, state);
    if (!sent)
        logMessage(LogLevel::Warning, "cannot notify NOTIFY_SOCKET " + printable(path) + ": " + sent.error().message());
}

int stallBacktraceSignal() noexcept { return SIGRTMIN; }

} // namespace pinwheel::detail
