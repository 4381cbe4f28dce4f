#include "server/drain.hpp"

#include "server/server_shard.hpp"

namespace pinwheel::detail {
namespace {

constexpr const char* drainWaitName = "TcpServer::stop";

} // namespace

void Drain::run(const Sharded<ServerShard>& shards, Deadline deadline) {
    cleanUpOnAll(labelOf<WorkKind::Fiber, Drain>, [&] {
        ServerShard& shard = shards.local();
        shard.drain().begin(shard);
    });
    cleanUpOnAll(labelOf<WorkKind::Fiber, Drain>, [&] {
        ServerShard& shard = shards.local();
        shard.drain().finish(shard, deadline);
    });
}

void Drain::runAtOnce(ServerShard& shard) noexcept {
    shard.drain().begin(shard);
    shard.drain().finish(shard, Clock::time_point::min());
}

void Drain::begin(ServerShard& shard) noexcept {
    shard.stopAccepting(); // first, since it hands over the queued clients
    if (phase_ == Phase::Serving) phase_ = Phase::Draining;
    idleConnections_.wakeAll();
}

void Drain::finish(ServerShard& shard, Deadline deadline) noexcept {
    awaitConnections(shard, deadline);

    const CancelShield shield;
    phase_ = Phase::Closed;
    shard.cancelConnections();
    // A shielded wait with no deadline cannot fail.
    while (shard.hasRunningHandlers()) (void)stoppers_.wait({}, drainWaitName);
}

void Drain::awaitConnections(const ServerShard& shard, Deadline deadline) noexcept {
    try {
        while (admitsConnections() && shard.hasConnections()) {
            const Result<void> woken = stoppers_.wait(deadline, drainWaitName);
            if (!woken) return;
        }
    } catch (const Cancelled&) { // NOLINT(bugprone-empty-catch): a cancellation only brings the deadline forward
    }
}

} // namespace pinwheel::detail
