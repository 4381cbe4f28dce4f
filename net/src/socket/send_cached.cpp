#include "socket/send_cached.hpp"

#include "platform/socket_platform.hpp"
#include "socket/stream_access.hpp"

#include <algorithm>
#include <cerrno>

namespace pinwheel::detail {
namespace {

/// The most to send between two chances to yield.
constexpr std::uint64_t longestSendFromCache = std::uint64_t{1} << 20U;

/// Whether `sendfile` gives `error` for the sake of the file, or of the call itself, and not of the connection.
bool isRefusalOfSendFile(int error) noexcept {
    return error == EINVAL || error == ENOSYS || error == EPERM || error == EIO || error == ENOMEM;
}

/// As a system call. The cache is asked each time, since the range may have left it during a wait for the socket.
ssize_t sendIfCached(int socket, const File& file, std::uint64_t offset, std::size_t length) noexcept {
    const CachedRange range{file, offset, length};
    if (!range.fd()) return 0;
    const ssize_t count = socketPlatform().sendFile(socket, *range.fd(), offset, length);
    if (count < 0 && isRefusalOfSendFile(errno)) return 0;
    return count;
}

} // namespace

Result<std::size_t> sendCached(TcpStream& stream, const File& file, std::uint64_t offset, std::uint64_t length,
                               Deadline deadline) {
    constexpr const char* what = "HttpResponse::sendFile";
    const MaybeYieldAfter fairness{what, Cost::SystemCall};
    Socket& socket = StreamAccess::socketOf(stream);
    const std::size_t part = std::min(length, longestSendFromCache);
    const auto sendPart = [&](int fd) { return sendIfCached(fd, file, offset, part); };
    return socket.retryUntilReady(output, deadline, what, [&] { return socket.attempt(output, sendPart); });
}

} // namespace pinwheel::detail
