#pragma once

#include <atomic>
#include <cstdint>

namespace pinwheel::detail {

class StallDetector;

/// An idle runtime must have no periodic tick, so the stall detector parks while all shards sleep. A heartbeat tells
/// the detector of one shard's sleeps, and unparks the detector when that shard wakes.
///
/// The shard raises its count and then reads whether the detector is parked. The detector says that it is parked and
/// then reads the counts. All four accesses are sequentially consistent, so at least one side sees the other's store.
class alignas(64) Heartbeat {
public:
    /// Before the shard runs.
    void reportTo(StallDetector& detector) noexcept { detector_ = &detector; }

    // For the shard's thread.

    void noteSleep() noexcept { count_.store(count_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }
    void noteWake() noexcept;

    // For the detector's thread.

    /// Whether the shard has been in one and the same sleep since the previous call.
    [[nodiscard]] bool sleptSinceLastCheck() noexcept;

private:
    std::atomic<std::uint64_t> count_ = 0; ///< Of sleeps and wakes together, so it is odd while the shard sleeps.
    std::uint64_t countAtLastCheck_ = 0;
    StallDetector* detector_ = nullptr;
};

} // namespace pinwheel::detail
