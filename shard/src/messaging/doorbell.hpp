#pragma once

#include "messaging/ring.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <atomic>

namespace pinwheel::detail {

/// Polling a ring for every peer would make silent peers cost time. So a shard polls only the rings that have had
/// messages lately, and a sender announces any other ring at the shard's doorbell. A sender whose ring is being polled
/// touches nothing here.
class alignas(64) Doorbell : NonCopyable {
public:
    /// Makes sure that the receiver will poll `ring`. For a given message that is certain only if a fence lies between
    /// the message's push and this call.
    void notify(Ring& ring) noexcept {
        if (ring.isPolled.load(std::memory_order_relaxed)) return;
        const bool wasPolled = ring.isPolled.exchange(true, std::memory_order_acquire);
        if (wasPolled) return;
        pushPending(ring);
        fullFence();
        waker.wake();
    }

    // For the receiver.

    [[nodiscard]] bool hasPending() const noexcept { return pending_.load(std::memory_order_relaxed) != nullptr; }
    /// The rings announced since the last call, linked by `Ring::nextPending`.
    [[nodiscard]] Ring* takeAll() noexcept { return pending_.exchange(nullptr, std::memory_order_acquire); }

    Waker waker;

private:
    void pushPending(Ring& ring) noexcept {
        ring.nextPending = pending_.load(std::memory_order_relaxed);
        bool pushed = false;
        while (!pushed) {
            pushed = pending_.compare_exchange_weak(ring.nextPending, &ring, std::memory_order_release,
                                                    std::memory_order_relaxed);
        }
    }

    /// A stack of rings. It is pushed with release and taken with acquire, which publishes a new ring to its receiver.
    std::atomic<Ring*> pending_ = nullptr;
};

} // namespace pinwheel::detail
