#pragma once

#include <pinwheel/core/stats.hpp>
#include <pinwheel/core/time.hpp>

#include <map>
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
    std::optional<unsigned> node = {}; ///< The NUMA node of `cpu`.
    /// Between shards: calls, their replies, and posts.
    std::uint64_t messagesIn = 0;
    std::uint64_t messagesOut = 0;
    std::uint64_t connections = 0; ///< A gauge: those that servers are handling.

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

    [[nodiscard]] unsigned busiestShard() const noexcept;
    /// How far the busiest shard's busy ratio is above the total's: 0 when the load is even.
    [[nodiscard]] double imbalance() const noexcept;
    /// The same view for the pinned shards of each NUMA node.
    [[nodiscard]] std::map<unsigned, Utilization> byNode() const;
};

/// Throws `std::invalid_argument` unless both have the same number of shards. Never waits; any thread.
[[nodiscard]] Utilization operator-(Utilization later, const Utilization& earlier);

/// In the shape of `pinwheel idle --json`. Never waits; any thread.
[[nodiscard]] std::string toJson(const Utilization& window);

} // namespace pinwheel
