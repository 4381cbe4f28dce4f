#include "server/drain.hpp"

#include "server/server_shard.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

constexpr const char* drainWaitName = "TcpServer::stop";

} // namespace

void Drain::run(const Sharded<ServerShard>& shards, Deadline deadline) {
    cleanUpOnAll(labelOf<WorkKind::Fiber, Drain>, [&] { begin(shards.local()); });
    cleanUpOnAll(labelOf<WorkKind::Fiber, Drain>, [&] { finish(shards.local(), deadline); });
}

void Drain::runAtOnce(ServerShard& shard) noexcept {
    begin(shard);
    finish(shard, Clock::time_point::min());
}

void Drain::begin(ServerShard& shard) noexcept {
    shard.stopAccepting(); // first, since it hands over the queued clients
    Drain& drain = shard.drain();
    if (drain.hasBegun()) return;
    drain.phase_ = Phase::Draining;
    drain.began_ = now();
    drain.idleConnections_.wakeAll();
    shard.beginWakingParked();
}

Deadline Drain::graceEndFor(const GraceClaim& claim) const noexcept {
    const bool wasActive = claim.idleSince && began_ - *claim.idleSince < grace_;
    if (!wasActive || claim.isUsed) return Clock::time_point::min();
    return saturatingAdd(std::max(began_, *claim.idleSince), grace_);
}

void Drain::finish(ServerShard& shard, Deadline deadline) noexcept {
    Drain& drain = shard.drain();
    drain.awaitConnections(shard, deadline);

    const CancelShield shield;
    const GroupBoost boost{idOf(shard.group())};
    drain.phase_ = Phase::Closed;
    shard.cancelConnections();
    // A shielded wait with no deadline cannot fail.
    while (shard.hasRunningHandlers()) (void)drain.stoppers_.wait({}, drainWaitName);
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
