#pragma once

#include "messaging/doorbell.hpp"
#include "messaging/ring.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/observe/counters.hpp>

#include <algorithm>
#include <concepts>
#include <span>

namespace pinwheel::detail {

/// The receiving half of a mailbox's transport: the rings that this shard polls. A ring joins them through the
/// doorbell, and is dropped once it has been idle from one sweep to the next. A deferred ring is not idle. Its shard's
/// thread only.
class InboundRings : NonCopyable {
public:
    InboundRings(unsigned shard, std::span<Doorbell> doorbells);

    /// Starts to poll the rings that senders have announced at the doorbell.
    void adoptPendingRings() noexcept {
        if (doorbell_.hasPending()) takeRingsFromDoorbell();
    }

    /// Whether any ring is polled, or has been announced.
    [[nodiscard]] bool hasRingsToPoll() const noexcept { return !polled_.empty() || doorbell_.hasPending(); }

    /// Whether any ring has a message, other than those that are deferred.
    [[nodiscard]] bool hasNewMessage() const noexcept { return std::ranges::any_of(polled_, hasNewMessageIn); }

    /// As QueueIdler's.
    [[nodiscard]] bool mayHaveWorkOutside(GroupId running) const noexcept;

    /// Calls `serve` for each ring that has a new message, for as long as one WorkSlice lasts, or defers the ring. The
    /// slice has been charged for the ring's first message.
    template <std::invocable<Ring&, WorkSlice&> Serve>
    [[gnu::always_inline]] void serveInTurn(Serve serve) noexcept {
        WorkSlice slice;
        for (std::size_t left = polledCount_; left != 0; --left) {
            // The slice may run out, so the rings take turns at being first.
            if (nextToServe_ == polled_.end()) nextToServe_ = polled_.begin();
            Ring& ring = *nextToServe_;
            if (hasNewMessageIn(ring)) {
                const bool hasTime = slice.takeOne();
                if (!hasTime) break;
                const bool runsNow = ring.reader().beginOrDefer();
                if (runsNow) [[likely]] {
                    serve(ring, slice);
                    noteServed(ring);
                }
            }
            ++nextToServe_;
        }
    }

    /// Must follow the taking of messages from `ring`.
    void noteServed(Ring& ring) noexcept {
        ring.reader().wasActive = true;
        ring.reader().hasFreedSlots = true;
        needsFlush_ = true;
        // This shard's fibers may run for long before the next flush, so try now. The flush makes sure.
        wakeWaitingSender(ring);
    }

    /// Takes the next message from `ring`, which must have one.
    [[gnu::always_inline]] void take(Ring& ring, Message& message) noexcept {
        ring.pop(message);
        received_.add();
    }

    [[nodiscard]] bool needsFlush() const noexcept { return needsFlush_; }
    /// Wakes the senders that wait for the slots freed since the last flush. Must follow a fence.
    void flush() noexcept;

    /// Counts one poll, and says whether it is time for `dropIdleRings`.
    [[nodiscard]] bool countPollTowardsSweep() noexcept {
        if (polledCount_ <= ringsNotWorthSweeping) return false;
        pollsSinceSweep_ += 1 + polledCount_ / ringsPerExtraPoll; // a poll of many rings is slow, so it counts for more
        return pollsSinceSweep_ >= pollsPerSweep;
    }
    /// Makes the next sweep drop every ring that is empty, as a shard must before it sleeps.
    void treatAllAsIdle() noexcept;
    /// The sweep. A flush must come first, since a dropped ring's sender would miss a later one.
    void dropIdleRings() noexcept;

    /// As QueueIdler's.
    void recordBacklog(GroupId group) noexcept;
    [[nodiscard]] bool backlogRemains(GroupId group) const noexcept;

private:
    static constexpr std::size_t pollsPerSweep = 1024;
    static constexpr std::size_t ringsPerExtraPoll = 16;
    static constexpr std::size_t ringsNotWorthSweeping = 2;

    [[nodiscard]] static bool hasNewMessageIn(const Ring& ring) noexcept {
        return ring.hasMessage() && !ring.reader().isDeferred();
    }

    /// Not inlined, so that the usual poll saves no registers for it.
    [[gnu::noinline]] void takeRingsFromDoorbell() noexcept;
    /// Gives the place after it.
    [[nodiscard]] List<Ring>::iterator stopPolling(List<Ring>::iterator place) noexcept;

    void wakeWaitingSender(const Ring& ring) noexcept {
        if (ring.senderWaits.load(std::memory_order_relaxed)) doorbells_[ring.from].waker.wake();
    }

    List<Ring> polled_;
    std::size_t polledCount_ = 0;
    List<Ring>::iterator nextToServe_ = polled_.end();
    std::size_t pollsSinceSweep_ = 0;
    bool needsFlush_ = false; ///< Some ring `hasFreedSlots`.
    Doorbell& doorbell_;
    std::span<Doorbell> doorbells_;
    RelaxedCounter& received_ = shardCounter<&ShardUtilization::messagesIn>();
};

} // namespace pinwheel::detail
