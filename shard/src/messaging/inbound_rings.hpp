#pragma once

#include "messaging/doorbell.hpp"
#include "messaging/ring.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/observe/counters.hpp>

#include <algorithm>
#include <concepts>
#include <span>
#include <vector>

namespace pinwheel::detail {

/// The receiving half of a mailbox's transport: the rings that this shard polls. A ring joins them through the
/// doorbell, and is dropped once it has been idle from one sweep to the next. Its shard's thread only.
class InboundRings : NonCopyable {
public:
    InboundRings(unsigned shard, std::span<Doorbell> doorbells);

    /// Starts to poll the rings that senders have announced at the doorbell.
    void adoptPendingRings() noexcept {
        if (doorbell_.hasPending()) takeRingsFromDoorbell();
    }

    /// Whether any ring is polled, or has been announced.
    [[nodiscard]] bool hasRingsToPoll() const noexcept { return !polled_.empty() || doorbell_.hasPending(); }

    [[nodiscard]] bool hasMessage() const noexcept {
        return std::ranges::any_of(polled_, [](const PolledRing& each) { return each.ring->hasMessage(); });
    }

    /// Calls `serve` for each ring that has a message, for as long as one WorkSlice lasts. The slice has been charged
    /// for the ring's first message.
    template <std::invocable<Ring&, WorkSlice&> Serve>
    [[gnu::always_inline]] void serveInTurn(Serve serve) noexcept {
        WorkSlice slice;
        for (std::size_t left = polled_.size(); left != 0; --left) {
            // The slice may run out, so the rings take turns at being first.
            if (nextToServe_ >= polled_.size()) nextToServe_ = 0;
            PolledRing& each = polled_[nextToServe_];
            Ring& ring = *each.ring;
            if (ring.hasMessage()) {
                const bool hasTime = slice.takeOne();
                if (!hasTime) break;
                serve(ring, slice);
                each.wasActive = true;
                each.hasFreedSlots = true;
                needsFlush_ = true;
                // This shard's fibers may run for long before the next flush, so try now. The flush makes sure.
                wakeWaitingSender(ring);
            }
            ++nextToServe_;
        }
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
        if (polled_.size() <= ringsNotWorthSweeping) return false;
        ++pollsSinceSweep_;
        return pollsSinceSweep_ >= pollsPerSweep;
    }
    /// Makes the next sweep drop every ring that is empty, as a shard must before it sleeps.
    void treatAllAsIdle() noexcept;
    /// The sweep. A flush must come first, since a dropped ring's sender would miss a later one.
    void dropIdleRings() noexcept;

    /// As QueueIdler's.
    void recordBacklog() noexcept;
    [[nodiscard]] bool backlogRemains() noexcept;

private:
    static constexpr unsigned pollsPerSweep = 1024;
    static constexpr std::size_t ringsNotWorthSweeping = 2;

    struct PolledRing {
        Ring* ring;
        bool wasActive = true;      ///< Since the last sweep.
        bool hasFreedSlots = false; ///< Since the last flush.
    };

    /// The messages that one ring had at `recordBacklog`.
    struct Backlog {
        const Ring* ring;
        std::uint32_t start;
        std::uint32_t size;

        [[nodiscard]] bool remains() const noexcept { return ring->head() - start < size; }
    };

    /// Not inlined, so that the usual poll saves no registers for it.
    [[gnu::noinline]] void takeRingsFromDoorbell() noexcept;

    void wakeWaitingSender(const Ring& ring) noexcept {
        if (ring.senderWaits.load(std::memory_order_relaxed)) doorbells_[ring.from].waker.wake();
    }

    std::vector<PolledRing> polled_;
    std::vector<Backlog> backlogs_;
    std::size_t nextToServe_ = 0;
    unsigned pollsSinceSweep_ = 0;
    bool needsFlush_ = false; ///< Some ring `hasFreedSlots`.
    Doorbell& doorbell_;
    std::span<Doorbell> doorbells_;
    RelaxedCounter& received_ = shardCounter<&ShardUtilization::messagesIn>();
};

} // namespace pinwheel::detail
