#pragma once

#include "platform/sim/network/stream_input.hpp"

#include <deque>
#include <memory>

namespace pinwheel::detail::sim {

/// One end of a Unix stream. A write goes straight into the peer's input, as it does on Linux.
class UnixConnection final : public SimulatedSocket {
public:
    UnixConnection(const SimulatedSocket& origin, const Address& local, const Address& remote) noexcept;

    static void link(const std::shared_ptr<UnixConnection>& one, const std::shared_ptr<UnixConnection>& other) noexcept;

    [[nodiscard]] Result<std::size_t> receive(std::span<char> buffer) override;
    [[nodiscard]] Result<std::size_t> send(std::string_view bytes) override;
    [[nodiscard]] Result<void> shutdownWrite() override;

    [[nodiscard]] Address localAddress() const override { return local_; }
    [[nodiscard]] bool isConnected() const noexcept override { return true; }
    [[nodiscard]] Address peerAddress() const override { return remote_; }
    [[nodiscard]] std::size_t queuedBytes(SocketPlatform::Queue queue) const noexcept override;

    /// For a connection that was never accepted.
    void refuse();

private:
    [[nodiscard]] PollState pollOpen() const noexcept override;
    void onClose() override;

    [[nodiscard]] std::size_t sendBufferSize() const noexcept;
    /// What this end has sent, and the peer has not read.
    [[nodiscard]] std::size_t backlog() const noexcept { return peer_ != nullptr ? peer_->input_.size() : 0; }
    [[nodiscard]] bool hasAmpleRoom() const noexcept { return backlog() <= sendBufferSize() / 4; }

    const Address local_;
    const Address remote_;
    UnixConnection* peer_ = nullptr; ///< Null once that has closed.
    StreamInput input_;
    bool hasFinished_ = false;
    bool peerHasFinished_ = false;
};

/// A Unix stream socket that is not connected: a new one, or a listener.
class UnconnectedUnixSocket final : public SimulatedSocket {
public:
    UnconnectedUnixSocket(Network& itsNetwork, Host& itsHost) noexcept;

    [[nodiscard]] Result<void> bind(const Address& address) override;
    [[nodiscard]] Successor listen(int backlog) override;
    [[nodiscard]] Successor connect(const Address& address) override;
    [[nodiscard]] Result<std::shared_ptr<SimulatedSocket>> accept() override;
    [[nodiscard]] Address localAddress() const override { return local_; }
    [[nodiscard]] bool isListening() const noexcept override { return backlog_.has_value(); }

private:
    [[nodiscard]] PollState pollOpen() const noexcept override { return {.readable = !queue_.empty()}; }
    void onClose() override;

    /// What `NetworkStack::unixListeners` would have the address under.
    [[nodiscard]] Result<std::string> keyOf(const Address& address) const;

    Address local_;
    std::string key_;
    std::optional<std::size_t> backlog_;
    std::deque<std::shared_ptr<UnixConnection>> queue_;
};

} // namespace pinwheel::detail::sim
