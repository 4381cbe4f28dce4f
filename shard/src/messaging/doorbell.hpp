#pragma once

#include "messaging/ring.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <atomic>

namespace pinwheel::detail {

/// How senders get a shard's attention. The shard polls only the rings that have rung lately, so silent peers cost it
/// nothing, and a sender whose ring is being polled touches nothing here.
class alignas(64) Doorbell : NonCopyable {
public:
    /// Makes sure that the receiver will look at `ring`. To be certain for a message, a fence must follow its push.
    void ringFor(Ring& ring) noexcept {
        if (ring.watched.load(std::memory_order_relaxed) || ring.watched.exchange(true, std::memory_order_acquire))
            return;
        ring.nextRung = rung_.load(std::memory_order_relaxed);
        while (
            !rung_.compare_exchange_weak(ring.nextRung, &ring, std::memory_order_release, std::memory_order_relaxed)) {
        }
        fullFence();
        waker.wake();
    }

    // For the receiver.

    [[nodiscard]] bool hasRung() const noexcept { return rung_.load(std::memory_order_relaxed) != nullptr; }
    /// The rings that have rung, linked by `nextRung`.
    [[nodiscard]] Ring* takeAll() noexcept { return rung_.exchange(nullptr, std::memory_order_acquire); }

    Waker waker;

private:
    /// Pushed with release and taken with acquire, which publishes a new ring to its receiver.
    std::atomic<Ring*> rung_ = nullptr;
};

} // namespace pinwheel::detail
