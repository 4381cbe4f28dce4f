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

} // namespace

InboundRings::InboundRings(unsigned shard, std::span<Doorbell> doorbells)
    : doorbell_{doorbells[shard]}, doorbells_{doorbells} {
    // With room for a ring from every shard, polling needs no memory.
    polled_.reserve(doorbells.size());
    backlogs_.reserve(doorbells.size());
}

void InboundRings::takeRingsFromDoorbell() noexcept {
    for (Ring* ring = doorbell_.takeAll(); ring != nullptr; ring = ring->nextPending) polled_.push_back({ring});
}

void InboundRings::flush() noexcept {
    if (!needsFlush_) return;
    needsFlush_ = false;
    for (PolledRing& each : polled_) {
        if (!each.hasFreedSlots) continue;
        each.hasFreedSlots = false;
        wakeWaitingSender(*each.ring);
    }
}

void InboundRings::treatAllAsIdle() noexcept {
    for (PolledRing& each : polled_) each.wasActive = false;
}

void InboundRings::dropIdleRings() noexcept {
    pollsSinceSweep_ = 0;
    if (polled_.empty()) return;
    for (const PolledRing& each : polled_) {
        if (!each.wasActive) each.ring->isPolled.store(false, std::memory_order_release);
    }
    fullFence();
    // A message that raced with the clearing counts as activity.
    for (PolledRing& each : polled_) {
        if (!each.wasActive) each.wasActive = tryKeepPolling(*each.ring);
    }
    std::erase_if(polled_, [](const PolledRing& each) { return !each.wasActive; });
    treatAllAsIdle();
}

void InboundRings::recordBacklog() noexcept {
    adoptPendingRings();
    backlogs_.clear();
    for (const PolledRing& each : polled_) {
        const Ring& ring = *each.ring;
        backlogs_.push_back({&ring, ring.head(), ring.end() - ring.head()});
    }
}

bool InboundRings::backlogRemains() noexcept {
    std::erase_if(backlogs_, [](const Backlog& backlog) { return !backlog.remains(); });
    return !backlogs_.empty();
}

} // namespace pinwheel::detail
