#pragma once

#include "platform/sim/network/endpoint.hpp"
#include "platform/sim/world.hpp"
#include "platform/socket_platform.hpp"

#include <cerrno>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace pinwheel::detail::sim {

class Network;

/// What `setsockopt` has set, of all that has an effect.
struct SocketSettings {
    bool sharesPort = false;
    bool isIpv6Only = false;
    bool mayBroadcast = false;
    bool keepsAlive = false;
    bool stampsInput = false;
    std::chrono::seconds keepAliveAfter = std::chrono::hours{2};
    linger lingering{};
    std::optional<std::size_t> sendBufferSize;
    std::optional<std::size_t> receiveBufferSize;
};

/// A socket of any kind. Each call does what its namesake in SocketPlatform does, and by default fails as it would on a
/// socket of the wrong kind.
class SimulatedSocket : public Description {
public:
    SimulatedSocket(Network& itsNetwork, Host& itsHost, int itsFamily, const SocketSettings& itsSettings = {}) noexcept
        : network{itsNetwork}, host{itsHost}, family{itsFamily}, settings{itsSettings} {}

    /// Listening or connecting may make a socket one of another kind, which then takes its descriptor. Null if not.
    using Successor = Result<std::shared_ptr<SimulatedSocket>>;

    [[nodiscard]] virtual Result<void> bind(const Address& /*address*/) { return systemFailure(EINVAL); }
    [[nodiscard]] virtual Successor listen(int /*backlog*/) { return systemFailure(EINVAL); }
    [[nodiscard]] virtual Successor connect(const Address& /*address*/) { return systemFailure(EISCONN); }
    [[nodiscard]] virtual Result<std::shared_ptr<SimulatedSocket>> accept() { return systemFailure(EINVAL); }
    [[nodiscard]] virtual Result<void> shutdownWrite() { return systemFailure(ENOTCONN); }
    [[nodiscard]] virtual Result<void> reset() { return systemFailure(EINVAL); }

    [[nodiscard]] virtual Result<std::size_t> receive(std::span<char> /*buffer*/) { return systemFailure(ENOTCONN); }
    [[nodiscard]] virtual Result<std::size_t> send(std::string_view /*bytes*/) { return systemFailure(ENOTCONN); }

    [[nodiscard]] virtual Address localAddress() const = 0;
    [[nodiscard]] virtual bool isListening() const noexcept { return false; }
    [[nodiscard]] virtual bool isConnected() const noexcept { return false; }
    /// Known even once the connection is over.
    [[nodiscard]] virtual Address peerAddress() const { return {}; }
    [[nodiscard]] virtual std::size_t queuedBytes(SocketPlatform::Queue /*queue*/) const noexcept { return 0; }

    [[nodiscard]] virtual bool isTcp() const noexcept { return family != AF_UNIX; }
    virtual void settingsChanged() {}

    /// Gives the pending error, once.
    [[nodiscard]] Result<void> takeError() noexcept {
        if (pendingError == 0) return {};
        return systemFailure(std::exchange(pendingError, 0));
    }

    /// For the log.
    [[nodiscard]] std::string describe() const {
        const std::string peer = peerAddress().toString();
        return localAddress().toString() + (peer.empty() ? "" : " -> " + peer);
    }

    Network& network;
    Host& host;
    const int family;
    SocketSettings settings;
    int pendingError = 0; ///< An `errno`.
    /// Linux joins the segments that nobody has read, and keeps the stamp of the last.
    Clock::time_point lastArrival;
};

// `getsockopt` and `setsockopt`, for the options that Pinwheel uses.
[[nodiscard]] Result<void> getSocketOption(SimulatedSocket& socket, int level, int name, std::span<std::byte> value);
[[nodiscard]] Result<void> setSocketOption(SimulatedSocket& socket, int level, int name,
                                           std::span<const std::byte> value);

} // namespace pinwheel::detail::sim
