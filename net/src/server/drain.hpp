#pragma once

// A server that stops should end its idle connections at once, let the others finish, and drop none unseen, although
// connections are on their way between its shards at any moment.
//
// The invariant: a connection is counted on a shard from before it is sent there until it has ended, parked or not, and
// a shard that has begun to drain sends none. So once all shards have begun, no count can rise, and a shard whose count
// is zero is done for good.
//
// That takes two rounds over the shards:
//   1. Each shard hands over the clients that the kernel has queued, closes its listener, and begins to drain. It
//      wakes its parked connections, and parks no more.
//   2. Each shard waits until its count is zero or the deadline has come. Then it admits no more connections, cancels
//      the handlers that are left, and waits for them.
//
// A connection sees the drain only through its ServerLink: `draining` turns true, and `awaitRequest` and `moveTo` give
// `Error::Stopped`. TlsStream and BufferedStream pass those calls down. `awaitRequest` gives that error even if input
// is waiting, so a protocol that serves a request which has begun to arrive asks `isReadable` once more.
//
// A request may also be on its way, which nothing on this machine shows. So with `ServerOptions::drainGrace`, a
// connection that was new or active within that time before the drain may wait for that long, for one more request.

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/sharded.hpp>

#include <cstdint>
#include <optional>

namespace pinwheel::detail {

class ServerShard;

/// How far one shard of a server has got with the drain, and who waits for that to change. That shard's thread only.
class Drain : NonCopyable {
public:
    /// What decides one connection's grace.
    struct GraceClaim {
        std::optional<Clock::time_point> idleSince = {}; ///< Empty while it is not waiting for a request.
        bool isUsed = false;                             ///< It has had a request since the drain began.
    };

    explicit Drain(Duration grace) noexcept : grace_{grace} {}

    /// Runs both rounds, and may be run again. Waits; being cancelled brings the deadline forward.
    static void run(const Sharded<ServerShard>& shards, Deadline deadline);
    /// Takes one shard through both rounds, and gives its connections no time. Waits.
    static void runAtOnce(ServerShard& shard) noexcept;

    [[nodiscard]] bool hasBegun() const noexcept { return phase_ != Phase::Serving; }
    [[nodiscard]] bool admitsConnections() const noexcept { return phase_ != Phase::Closed; }
    [[nodiscard]] bool givesGrace() const noexcept { return grace_ > Duration::zero(); }
    /// Once the drain has begun: until when a connection may wait for a request. In the past if it may not.
    [[nodiscard]] Deadline graceEndFor(const GraceClaim& claim) const noexcept;

    /// Completes `waiter` when the drain begins, which it must not have yet.
    void addIdleWaiter(Waiter& waiter) noexcept { idleConnections_.push(waiter); }
    /// `hasBegun`, noted for a tick or a `waitAny`.
    [[nodiscard]] bool poll() { return noteReadiness(hasBegun(), idleConnections_); }
    /// Has the second round look at the shard's connections again, since the last may have gone.
    void recount() noexcept { stoppers_.wakeAll(); }

private:
    enum class Phase : std::uint8_t { Serving, Draining, Closed };

    /// The first round.
    static void begin(ServerShard& shard) noexcept;
    /// The second round.
    static void finish(ServerShard& shard, Deadline deadline) noexcept;
    void awaitConnections(const ServerShard& shard, Deadline deadline) noexcept;

    const Duration grace_;
    Phase phase_ = Phase::Serving;
    Clock::time_point began_;
    WaitQueue idleConnections_; ///< Fibers in `awaitRequest`, and others that wait for the drain.
    WaitQueue stoppers_;        ///< Fibers in the second round.
};

} // namespace pinwheel::detail
