#pragma once

#include "messaging/doorbell.hpp"

#include <atomic>
#include <span>

namespace pinwheel::detail {

/// Finds the moment when a stopping runtime has nothing left to do anywhere.
///
/// It counts the shards that are active. A shard stays active until all that it sent has been taken, and becomes
/// active again before it takes or sends anything. So a message always keeps one end counted, and zero is final.
class Quiescence {
public:
    explicit Quiescence(std::span<Doorbell> doorbells) noexcept : doorbells_{doorbells}, active_{doorbells.size()} {}

    void becomeQuiet() noexcept {
        const bool wasLast = active_.fetch_sub(1, std::memory_order_acq_rel) == 1;
        if (!wasLast) return;
        fullFence();
        for (Doorbell& doorbell : doorbells_) doorbell.waker.wake();
    }

    /// False if the count has reached zero already.
    [[nodiscard]] bool becomeActive() noexcept {
        std::size_t active = active_.load(std::memory_order_acquire);
        while (active != 0) {
            const bool counted = active_.compare_exchange_weak(active, active + 1, std::memory_order_acq_rel);
            if (counted) return true;
        }
        return false;
    }

    [[nodiscard]] bool reached() const noexcept { return active_.load(std::memory_order_acquire) == 0; }

private:
    std::span<Doorbell> doorbells_;
    /// A receiver's increment comes before its `Ring::pop`, which the sender acquires before its decrement.
    std::atomic<std::size_t> active_;
};

} // namespace pinwheel::detail
