#pragma once

#include "platform/sim/network/tcp_connection.hpp"

namespace pinwheel::detail::sim {

/// A TCP socket that is not connected: a new one, or a listener. It holds the port that it is bound to.
class UnconnectedTcpSocket final : public SimulatedSocket {
public:
    using SimulatedSocket::SimulatedSocket;

    [[nodiscard]] Result<void> bind(const Address& address) override;
    [[nodiscard]] Successor listen(int backlog) override;
    [[nodiscard]] Successor connect(const Address& address) override;
    [[nodiscard]] Result<std::shared_ptr<SimulatedSocket>> accept() override;
    [[nodiscard]] Address localAddress() const override { return local_.toAddress(family); }

    [[nodiscard]] bool isListening() const noexcept override { return backlog_.has_value(); }
    /// Queues the far end of `client`. At a full queue the client hears nothing, and tries again.
    void admitIfRoom(TcpConnection& client);

private:
    [[nodiscard]] PollState pollOpen() const noexcept override { return {.readable = !queue_.empty()}; }
    void onClose() override;

    Endpoint local_;
    std::optional<std::size_t> backlog_;
    std::deque<std::shared_ptr<TcpConnection>> queue_;
};

/// How many connections a listener queues. Linux caps the backlog, and then takes one more.
[[nodiscard]] constexpr std::size_t queueLengthFor(int backlog) noexcept {
    constexpr std::size_t somaxconn = 4096;
    return std::min(static_cast<std::size_t>(backlog), somaxconn) + 1;
}

} // namespace pinwheel::detail::sim
