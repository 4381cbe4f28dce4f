#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/time.hpp>

namespace pinwheel::detail {

struct LoadReading {
    Duration busy{}; ///< Since the shard started.
    Duration total{};
    double stolen = 0; ///< The share of the time between two earlier readings.
    bool busyNow = false;
};

/// Before any `readLoad`. Throws `std::system_error`.
void prepareToReadLoads();

/// Of a shard of the calling shard's runtime. It reads no file, and wakes no shard.
[[nodiscard]] LoadReading readLoad(unsigned shard) noexcept;

/// The calling shard's `ShardUtilization::connections`.
[[nodiscard]] RelaxedCounter& connectionCount() noexcept;

} // namespace pinwheel::detail
