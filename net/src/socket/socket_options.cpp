#include <pinwheel/net/socket_options.hpp>

#include "platform/socket_platform.hpp"

#include <pinwheel/net/detail/socket/socket.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <climits>

namespace pinwheel::detail {
namespace {

Result<void> setIfGiven(int fd, int level, int name, std::optional<int> value) noexcept {
    if (!value) return {};
    return setOption(fd, level, name, *value);
}

Result<void> setKeepAlive(int fd, Duration silence) noexcept {
    const long seconds = std::chrono::ceil<std::chrono::seconds>(silence).count();
    if (seconds == 0) return setOption(fd, SOL_SOCKET, SO_KEEPALIVE, 0);
    // A value that is out of range stays so, for the kernel to refuse.
    const auto clamped = static_cast<int>(std::clamp<long>(seconds, -1, INT_MAX));
    PINWHEEL_TRY(setOption(fd, IPPROTO_TCP, TCP_KEEPIDLE, clamped));
    return setOption(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
}

} // namespace

Result<void> applyOptions(int fd, const SocketOptions& options) noexcept {
    PINWHEEL_TRY(setIfGiven(fd, IPPROTO_TCP, TCP_NODELAY, options.noDelay));
    PINWHEEL_TRY(setIfGiven(fd, SOL_SOCKET, SO_SNDBUF, options.sendBufferSize));
    PINWHEEL_TRY(setIfGiven(fd, SOL_SOCKET, SO_RCVBUF, options.receiveBufferSize));
    PINWHEEL_TRY(setIfGiven(fd, SOL_SOCKET, SO_BROADCAST, options.broadcast));
    if (options.keepAlive) PINWHEEL_TRY(setKeepAlive(fd, *options.keepAlive));
    if (!options.resetOnClose) return {};
    const linger value{.l_onoff = *options.resetOnClose ? 1 : 0, .l_linger = 0};
    return checked(socketPlatform().setOption(fd, SOL_SOCKET, SO_LINGER, &value, sizeof value));
}

} // namespace pinwheel::detail
