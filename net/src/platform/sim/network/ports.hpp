#pragma once

#include "platform/sim/network/socket.hpp"

#include <map>
#include <vector>

namespace pinwheel::detail::sim {

/// Which sockets of one host are bound to which ports, for one protocol.
class Ports {
public:
    explicit Ports(Choices& choices) noexcept;

    /// Takes a free port if the endpoint's is zero, and gives the endpoint with its port.
    [[nodiscard]] Result<Endpoint> bind(SimulatedSocket& socket, Endpoint wanted);
    void unbind(const SimulatedSocket& socket, std::uint16_t port) noexcept;
    /// For the near end of a connection, which does not keep the port.
    [[nodiscard]] Result<std::uint16_t> findFreePort() noexcept;

    /// The sockets that a broadcast to `destination` reaches.
    [[nodiscard]] std::vector<SimulatedSocket*> findAllReceivers(Endpoint destination) const;
    /// The socket that gets what `sender` sends to `destination`, or null. Among sockets that share the port, one
    /// sender always gets the same.
    [[nodiscard]] SimulatedSocket* findReceiver(Endpoint destination, Endpoint sender) const;

private:
    struct Binding {
        Ip ip;
        SimulatedSocket* socket;

        [[nodiscard]] bool covers(Ip destination) const noexcept;
    };

    std::multimap<std::uint16_t, Binding> bindings_;
    unsigned cursor_; ///< Goes round the ephemeral ports.
};

} // namespace pinwheel::detail::sim
