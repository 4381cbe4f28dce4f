#pragma once

#include <pinwheel/net/detail/socket/socket.hpp>

#include <memory>
#include <string_view>

namespace pinwheel::detail {

struct SharedServerState;

/// A stream that a server has accepted takes part in that server's drain, and can move to another shard. This class is
/// that part of a stream, so that the stream itself only carries bytes. TcpStream describes the calls.
///
/// A stream may outlive its server, and so may a link. Its reactor's thread only.
class ServerLink {
public:
    /// For a stream that belongs to no server, and so never drains and cannot move.
    ServerLink() = default;
    explicit ServerLink(std::shared_ptr<SharedServerState> server) noexcept : server_{std::move(server)} {}

    [[nodiscard]] bool draining() const noexcept;
    /// `draining`, as a source answers: a tick or a `waitAny` that is told "no" sleeps until the drain begins.
    [[nodiscard]] bool pollDrain() const;

    /// Gives `Error::Stopped` once the server drains, or `Error::Closed` if the socket is closed too. A stream that has
    /// a loop of its own in `awaitRequest` begins each round with this.
    [[nodiscard]] Result<void> checkMayIdle(Socket& socket) const;
    /// Waits.
    [[nodiscard]] Result<void> awaitRequest(Socket& socket, Deadline deadline) const;
    /// For an idle stream that must write before it can read. Returns when the output is worth trying, or when the
    /// drain begins. `checkMayIdle` must just have passed. Waits.
    [[nodiscard]] Result<void> waitForOutputOrDrain(Socket& socket, Deadline deadline, const char* what) const;

    /// Waits.
    [[nodiscard]] Result<void> moveTo(Socket& socket, unsigned shard, std::string_view unread) const;

private:
    std::shared_ptr<SharedServerState> server_;
};

} // namespace pinwheel::detail
