#include "platform/sim/network/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cstring>

namespace pinwheel::detail::sim {
namespace {

template <typename T>
Result<T> optionValue(std::span<const std::byte> bytes) noexcept {
    T value{};
    if (bytes.size() < sizeof value) return systemFailure(EINVAL);
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
}

/// Linux caps the size, doubles it, and has a least one.
std::size_t bufferSizeFor(int wanted) noexcept {
    constexpr std::size_t most = 212'992;
    constexpr std::size_t least = 4096;
    return std::max(2 * std::min(static_cast<std::size_t>(wanted), most), least);
}

Result<void> setGeneralOption(SocketSettings& settings, int name, int value) noexcept {
    switch (name) {
    case SO_REUSEADDR: break; // no connection ever keeps a port
    case SO_REUSEPORT: settings.sharesPort = value != 0; break;
    case SO_BROADCAST: settings.mayBroadcast = value != 0; break;
    case SO_KEEPALIVE: settings.keepsAlive = value != 0; break;
    case SO_TIMESTAMPNS: settings.stampsInput = value != 0; break;
    case SO_SNDBUF: settings.sendBufferSize = bufferSizeFor(value); break;
    case SO_RCVBUF: settings.receiveBufferSize = bufferSizeFor(value); break;
    default: return systemFailure(ENOPROTOOPT);
    }
    return {};
}

Result<void> setTcpOption(SimulatedSocket& socket, int name, int value) noexcept {
    constexpr int longestSilence = 32767;
    if (!socket.isTcp()) return systemFailure(socket.family == AF_UNIX ? EOPNOTSUPP : ENOPROTOOPT);
    if (name == TCP_NODELAY) return {}; // small writes are never gathered
    if (name != TCP_KEEPIDLE) return systemFailure(ENOPROTOOPT);
    if (value < 1 || value > longestSilence) return systemFailure(EINVAL);
    socket.settings.keepAliveAfter = std::chrono::seconds{value};
    return {};
}

void copyOut(const void* source, std::size_t size, std::span<std::byte> value) noexcept {
    std::memcpy(value.data(), source, std::min(size, value.size()));
}

} // namespace

Result<void> setSocketOption(SimulatedSocket& socket, int level, int name, std::span<const std::byte> value) {
    const int number = PINWHEEL_TRY(optionValue<int>(value));
    if (level == SOL_SOCKET && name == SO_LINGER) {
        socket.settings.lingering = PINWHEEL_TRY(optionValue<linger>(value));
    } else if (level == SOL_SOCKET) {
        PINWHEEL_TRY(setGeneralOption(socket.settings, name, number));
    } else if (level == IPPROTO_TCP) {
        PINWHEEL_TRY(setTcpOption(socket, name, number));
    } else if (level == IPPROTO_IPV6 && name == IPV6_V6ONLY) {
        socket.settings.isIpv6Only = number != 0;
    } else {
        return systemFailure(ENOPROTOOPT);
    }
    socket.settingsChanged();
    return {};
}

Result<void> getSocketOption(SimulatedSocket& socket, int level, int name, std::span<std::byte> value) {
    if (level != SOL_SOCKET) return systemFailure(ENOPROTOOPT);
    if (name == SO_ERROR) {
        const int error = std::exchange(socket.pendingError, 0);
        copyOut(&error, sizeof error, value);
    } else if (name == SO_ACCEPTCONN) {
        const int listens = socket.isListening() ? 1 : 0;
        copyOut(&listens, sizeof listens, value);
    } else if (name == SO_TYPE) {
        const int type = socket.isTcp() || socket.family == AF_UNIX ? SOCK_STREAM : SOCK_DGRAM;
        copyOut(&type, sizeof type, value);
    } else if (name == SO_LINGER) {
        copyOut(&socket.settings.lingering, sizeof(linger), value);
    } else if (name == SO_PEERNAME) {
        const Address peer = socket.peerAddress();
        if (peer.family() == Address::Family::None) return systemFailure(ENOTCONN);
        copyOut(peer.data(), peer.size(), value);
    } else {
        return systemFailure(ENOPROTOOPT);
    }
    return {};
}

} // namespace pinwheel::detail::sim
