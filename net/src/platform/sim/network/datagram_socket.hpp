#pragma once

#include "platform/sim/network/network.hpp"

#include <deque>
#include <memory>

namespace pinwheel::detail::sim {

/// A UDP socket. Datagrams between two hosts overtake each other, and those within one host do not. A datagram is lost
/// if its path is cut, or its receiver's buffer is full.
class DatagramSocket final : public SimulatedSocket, public std::enable_shared_from_this<DatagramSocket> {
public:
    struct Datagram {
        Endpoint sender;
        std::string bytes;
    };

    using SimulatedSocket::SimulatedSocket;

    [[nodiscard]] Result<void> bind(const Address& address) override;
    [[nodiscard]] Successor connect(const Address& address) override;

    /// With no address, to the peer.
    [[nodiscard]] Result<void> sendTo(const Address& address, std::string bytes);
    [[nodiscard]] bool hasDatagram() const noexcept { return !input_.empty(); }
    [[nodiscard]] Result<Datagram> takeDatagram();

    [[nodiscard]] Address localAddress() const override { return local_.toAddress(family); }
    [[nodiscard]] bool isConnected() const noexcept override { return peer_.has_value(); }
    [[nodiscard]] Address peerAddress() const override { return peer_ ? peer_->toAddress(family) : Address{}; }
    [[nodiscard]] bool isTcp() const noexcept override { return false; }

private:
    [[nodiscard]] PollState pollOpen() const noexcept override;
    void onClose() override;

    [[nodiscard]] Result<void> bindTo(Endpoint wanted);
    [[nodiscard]] Result<Endpoint> destinationFor(const Address& address) const noexcept;
    /// Several for a broadcast.
    [[nodiscard]] Result<std::vector<Network::Route>> routesTo(Ip destination) const;
    void transmit(Host& receiver, Endpoint destination, Datagram datagram);
    void arrive(Host& receiver, Endpoint destination, Datagram datagram);
    [[nodiscard]] bool listensTo(Endpoint sender) const noexcept { return !peer_ || *peer_ == sender; }
    void enqueue(Datagram datagram);

    Endpoint local_;
    std::optional<Endpoint> peer_;
    Clock::time_point lastArrivalOnOwnHost_;
    std::deque<Datagram> input_;
    std::size_t inputLoad_ = 0;
};

} // namespace pinwheel::detail::sim
