#pragma once

#include <pinwheel/net/detail/socket/socket.hpp>

#include <any>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace pinwheel::detail {

struct ConnectionExtras;
struct SharedServerState;

/// The fibers on which a connection runs handlers, beside its own. A handler must not wait for its server's stop.
class HandlerFibers : public Link, NonCopyable {
public:
    [[nodiscard]] virtual bool contains(FiberHandle fiber) const noexcept = 0;

protected:
    ~HandlerFibers() = default;
};

/// A stream that a server has accepted takes part in that server's drain, balancing and shedding. This class is that
/// part of a stream, so that the stream itself only carries bytes. TcpStream describes the calls.
///
/// A stream may outlive its server, and so may a link. Its reactor's thread only.
class ServerLink {
public:
    /// For a stream that belongs to no server, and so never drains and cannot move.
    ServerLink() = default;
    /// `socket` may have had input since `since`.
    ServerLink(std::shared_ptr<SharedServerState> server, Socket& socket, Clock::time_point since);

    // The drain.

    [[nodiscard]] bool draining() const noexcept;
    /// `draining`, as a source answers: a tick or a `waitAny` that is told "no" sleeps until the drain begins.
    [[nodiscard]] bool pollDrain() const;
    /// Waits.
    [[nodiscard]] Result<void> awaitRequest(Socket& socket, Deadline deadline) const;

    /// Whether the server has a `drainGrace`.
    [[nodiscard]] bool givesGrace() const noexcept;
    /// Until they are destroyed.
    void addHandlerFibers(HandlerFibers& fibers) const noexcept;

    // For a stream that has a loop of its own in `awaitRequest`.

    /// Begins each round. Gives `Error::Closed`, or `Error::Stopped` once the server drains and no grace is left.
    [[nodiscard]] Result<void> checkMayIdle(Socket& socket) const;
    /// Returns when `direction` is worth trying, or when `checkMayIdle` may have another answer. That must just have
    /// passed. Waits.
    [[nodiscard]] Result<void> waitWhileIdle(Socket& socket, Direction direction, Deadline deadline,
                                             const char* what) const;
    /// Ends the loop, with success.
    void noteRequest() const noexcept;
    /// Whether the server gives a grace, and this connection has not had its one request in it.
    [[nodiscard]] bool mayHaveGrace() const noexcept;
    /// The connection counts as new.
    void renewGrace() const noexcept;

    // Balancing and shedding.

    /// If so, the stream must read through `receive`, and call `noteAnswer` after each write.
    [[nodiscard]] bool watchesTransfers() const noexcept { return watchesTransfers_; }
    /// As `SocketPlatform::receive`.
    [[nodiscard]] ssize_t receive(const Socket& socket, std::span<char> buffer) const noexcept;
    void noteAnswer() const noexcept;
    /// With `watchesTransfers`, for a protocol that knows when its handler has returned, which may be long after the
    /// answer.
    void noteHandlerEnded() const noexcept;
    /// With `watchesTransfers`, before a yield with answers unwritten. Their cost would else go to whoever writes next.
    void chargeForWork() const noexcept;

    [[nodiscard]] std::optional<unsigned> suggestedShard() const noexcept {
        return watchesTransfers() ? askAdviser() : std::nullopt;
    }
    /// As `TcpStream::shouldShed`, but counts no refusal.
    [[nodiscard]] bool hasWaitedTooLong() const noexcept { return watchesTransfers() && askShedPolicy(); }
    /// For a protocol whose requests run side by side: when the input that was read last reached the machine.
    [[nodiscard]] Clock::time_point lastArrival() const noexcept;
    /// As `hasWaitedTooLong`, for a request that came at that time.
    [[nodiscard]] bool hasWaitedTooLongSince(Clock::time_point arrival) const noexcept;

    [[nodiscard]] std::any& carriedState();
    /// Waits.
    [[nodiscard]] Result<void> moveTo(Socket& socket, unsigned shard, std::string_view unread) const;

private:
    struct DeleteExtras {
        void operator()(ConnectionExtras* extras) const noexcept;
    };

    [[nodiscard]] std::optional<unsigned> askAdviser() const noexcept;
    [[nodiscard]] bool askShedPolicy() const noexcept;
    /// During a drain. In the past if the connection has no grace.
    [[nodiscard]] Deadline graceEnd() const noexcept;

    std::shared_ptr<SharedServerState> server_;
    /// Null unless something needs it, which by default nothing does.
    std::unique_ptr<ConnectionExtras, DeleteExtras> extras_;
    bool watchesTransfers_ = false; ///< It means nothing once the link has been moved from, whose socket is closed.
};

/// Adds to the calling shard's `requestsShed`.
void countShedRequest() noexcept;

} // namespace pinwheel::detail
