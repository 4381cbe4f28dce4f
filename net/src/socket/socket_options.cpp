#include <pinwheel/net/socket_options.hpp>

#include <pinwheel/net/detail/socket/socket.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <climits>

namespace pinwheel::detail {

Result<void> applyOptions(int fd, const SocketOptions& options) noexcept {
    Result<void> result;
    const auto set = [&](int level, int name, std::optional<int> value) {
        if (result && value) result = setOption(fd, level, name, *value);
    };
    set(IPPROTO_TCP, TCP_NODELAY, options.noDelay);
    set(SOL_SOCKET, SO_SNDBUF, options.sendBufferSize);
    set(SOL_SOCKET, SO_RCVBUF, options.receiveBufferSize);
    set(SOL_SOCKET, SO_BROADCAST, options.broadcast);
    if (options.keepAlive) {
        const long seconds = std::chrono::ceil<std::chrono::seconds>(*options.keepAlive).count();
        if (seconds != 0) set(IPPROTO_TCP, TCP_KEEPIDLE, static_cast<int>(std::clamp<long>(seconds, -1, INT_MAX)));
        set(SOL_SOCKET, SO_KEEPALIVE, seconds != 0);
    }
    if (result && options.resetOnClose) {
        const linger value{*options.resetOnClose ? 1 : 0, 0};
        result = checked(setsockopt(fd, SOL_SOCKET, SO_LINGER, &value, sizeof value));
    }
    return result;
}

} // namespace pinwheel::detail
