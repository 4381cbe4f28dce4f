#pragma once

#include <pinwheel/core/stats.hpp>
#include <pinwheel/core/time.hpp>

#include <optional>
#include <string>
#include <vector>

namespace pinwheel {

struct ShardUtilization {
    unsigned shard = 0;
    std::optional<unsigned> cpu; ///< Empty if the shard is not pinned.
    ReactorStats stats;

    /// Time in which the shard was runnable but the kernel ran something else. It overlaps busy and idle time.
    Duration steal{};

    /// From 0 to 1.
    [[nodiscard]] double stealRatio() const noexcept;
};

/// Every shard's figures at one moment. Subtract an earlier one to get a window.
///
/// A plain value: no call waits, and any thread may use it.
struct Utilization {
    std::vector<ShardUtilization> shards;
    ReactorStats total; ///< The sum, so its ratios are all busy or idle time over all time.

    /// The length of time that it covers.
    [[nodiscard]] double seconds() const noexcept;

    /// The mean of the shards'.
    [[nodiscard]] double stealRatio() const noexcept;
};

/// Throws `std::invalid_argument` unless both have the same number of shards.
[[nodiscard]] Utilization operator-(Utilization later, const Utilization& earlier);

/// In the shape of `pinwheel idle --json`.
[[nodiscard]] std::string toJson(const Utilization& window);

} // namespace pinwheel
