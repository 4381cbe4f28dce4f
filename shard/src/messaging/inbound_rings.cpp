#include "messaging/inbound_rings.hpp"

namespace pinwheel::detail {
namespace {

/// For a ring whose `isPolled` has just been cleared, with a fence after it. A message that raced with the clearing
/// keeps the ring polled, unless its sender has noticed first and is announcing the ring at the doorbell.
bool tryKeepPolling(Ring& ring) noexcept {
    if (!ring.hasMessage()) return false;
    const bool senderWasFirst = ring.isPolled.exchange(true, std::memory_order_relaxed);
    return !senderWasFirst;
}

/// Positions wrap, so a backlog that was served long ago can seem to remain. An empty ring has none.
bool hasBacklog(const Ring& ring) noexcept {
    return ring.hasMessage() && ring.head() - ring.reader().backlogStart < ring.reader().backlogSize;
}

} // namespace

InboundRings::InboundRings(unsigned shard, std::span<Doorbell> doorbells)
    : doorbell_{doorbells[shard]}, doorbells_{doorbells} {}

void InboundRings::takeRingsFromDoorbell() noexcept {
    for (Ring* ring = doorbell_.takeAll(); ring != nullptr; ring = ring->nextPending) {
        ring->reader().wasActive = true;
        polled_.push_back(*ring);
        ++polledCount_;
    }
}

bool InboundRings::mayHaveWorkOutside(GroupId running) const noexcept {
    const auto hasWorkOutside = [running](const Ring& ring) {
        return ring.reader().group() != running && hasNewMessageIn(ring);
    };
    return doorbell_.hasPending() || std::ranges::any_of(polled_, hasWorkOutside);
}

void InboundRings::flush() noexcept {
    if (!needsFlush_) return;
    needsFlush_ = false;
    for (Ring& ring : polled_) {
        if (!ring.reader().hasFreedSlots) continue;
        ring.reader().hasFreedSlots = false;
        wakeWaitingSender(ring);
    }
}

void InboundRings::treatAllAsIdle() noexcept {
    for (Ring& ring : polled_) ring.reader().wasActive = false;
}

void InboundRings::dropIdleRings() noexcept {
    pollsSinceSweep_ = 0;
    if (polled_.empty()) return;
    for (Ring& ring : polled_) {
        if (ring.reader().isDeferred() || hasBacklog(ring)) ring.reader().wasActive = true;
        if (!ring.reader().wasActive) ring.isPolled.store(false, std::memory_order_release);
    }
    fullFence();
    // A message that raced with the clearing counts as activity.
    for (Ring& ring : polled_) {
        if (!ring.reader().wasActive) ring.reader().wasActive = tryKeepPolling(ring);
    }
    for (auto place = polled_.begin(); place != polled_.end();) {
        place = place->reader().wasActive ? std::next(place) : stopPolling(place);
    }
    treatAllAsIdle();
}

List<Ring>::iterator InboundRings::stopPolling(List<Ring>::iterator place) noexcept {
    if (nextToServe_ == place) ++nextToServe_;
    --polledCount_;
    return polled_.erase(place);
}

void InboundRings::recordBacklog(GroupId group) noexcept {
    adoptPendingRings();
    for (Ring& ring : polled_) {
        if (ring.reader().group() != group) continue;
        ring.reader().backlogStart = ring.head();
        ring.reader().backlogSize = ring.end() - ring.head();
    }
}

bool InboundRings::backlogRemains(GroupId group) const noexcept {
    return std::ranges::any_of(
        polled_, [group](const Ring& ring) { return ring.reader().group() == group && hasBacklog(ring); });
}

} // namespace pinwheel::detail
