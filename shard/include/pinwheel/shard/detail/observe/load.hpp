#pragma once

// How much more work a shard could take.
//
// A busy ratio does not say that, since background work keeps every shard busy, and gives way when other work comes.
// So the scheduling groups on whose behalf the question is asked are marked as *foreground*, and the rest count only
// for as much as their shares would let them keep.

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/time.hpp>

#include <cstdint>

namespace pinwheel::detail {

/// Where a shard's time has gone since it started. A plain value.
struct LoadReading {
    Duration total{};
    Duration foreground{}; ///< The busy time of the foreground groups, and of the loop itself.
    Duration background{}; ///< That of the other groups.
    /// `background`, with each group's time weighted by the share that it would keep against the foreground.
    Duration backgroundKept{};
    bool busyNow = false; ///< The shard was neither spinning nor asleep, nor in the background.
    std::uint64_t liveFibers = 0;
};

/// The share of the time between two readings that the foreground has used or could not have had, from 0 to 1. `steal`
/// is the shard's ratio for about that time. Any thread.
[[nodiscard]] double loadBetween(const LoadReading& earlier, const LoadReading& later, double steal) noexcept;

// These are about the caller's runtime, and for shards only. None reads a file, or wakes a shard.

/// For good. Until a group is marked, no group is background.
void markForeground(GroupId group) noexcept;
[[nodiscard]] LoadReading readLoad(unsigned shard) noexcept;

/// Must come before the runtime's first `recentSteal`. Throws `std::system_error`.
void prepareToReadSteal();
/// The shard's steal ratio between two earlier calls, from 0 to 1.
[[nodiscard]] double recentSteal(unsigned shard) noexcept;

} // namespace pinwheel::detail
