#pragma once

#include <pinwheel/core/detail/vitals.hpp>
#include <pinwheel/core/time.hpp>

namespace pinwheel::detail {

struct LoadReading {
    Duration taken{}; ///< Busy or stolen, since the shard started.
    Duration total{};
    bool busyNow = false;
};

/// Of a shard of the calling shard's runtime. It takes no lock, and wakes nobody.
[[nodiscard]] LoadReading readLoad(unsigned shard) noexcept;

/// The calling shard's `ShardUtilization::connections`.
[[nodiscard]] Tally& connectionCount() noexcept;

} // namespace pinwheel::detail
