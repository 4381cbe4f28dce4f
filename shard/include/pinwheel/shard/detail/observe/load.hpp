#pragma once

#include <pinwheel/core/time.hpp>

namespace pinwheel::detail {

/// The few figures by which to choose a shard for new work. A plain value.
struct LoadReading {
    Duration busy{};      ///< Since the shard started.
    Duration total{};     ///< Since the shard started.
    double stolen = 0;    ///< The steal ratio between two earlier readings, from 0 to 1.
    bool busyNow = false; ///< The shard was neither spinning nor asleep.
};

/// Must come before the runtime's first `readLoad`. Throws `std::system_error`. Shards only.
void prepareToReadLoads();

/// The load of a shard of the caller's runtime. It reads no file, and wakes no shard. Shards only.
[[nodiscard]] LoadReading readLoad(unsigned shard) noexcept;

} // namespace pinwheel::detail
