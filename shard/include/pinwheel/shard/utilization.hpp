#pragma once

#include <pinwheel/core/scheduling_group.hpp>
#include <pinwheel/core/scheduling_group_stats.hpp>
#include <pinwheel/core/stats.hpp>
#include <pinwheel/core/time.hpp>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace pinwheel {

/// One shard's figures: those of its reactor, and those that only a shard has. A plain value.
struct ShardUtilization {
    unsigned shard = 0;          ///< The shard's number.
    std::optional<unsigned> cpu; ///< Empty if the shard is not pinned.
    ReactorStats stats;          ///< Where the time of the shard's reactor has gone.

    /// Time in which the shard was runnable but the kernel ran something else. It overlaps busy and idle time.
    Duration steal{};
    std::optional<unsigned> node = {}; ///< The NUMA node of `cpu`.

    std::uint64_t messagesIn = 0;       ///< Calls, replies and posts that the shard has taken from shards.
    std::uint64_t messagesOut = 0;      ///< Calls, replies and posts that the shard has sent to shards.
    std::uint64_t connections = 0;      ///< A gauge: the connections that servers are handling on the shard.
    std::uint64_t connectionsMoved = 0; ///< Connections that have left the shard, by `moveTo` or by balancing.
    std::uint64_t requestsShed = 0;     ///< Requests that servers have refused for overload.
    std::uint64_t serversAccepting = 0; ///< A gauge: the servers that were made on the shard, and accept connections.
    std::uint64_t serversDraining = 0;  ///< A gauge: those that drain, or have announced that they will.

    /// `steal` as a share of the shard's whole time, from 0 to 1.
    [[nodiscard]] double stealRatio() const noexcept;
};

namespace detail {

/// The plain counts of ShardUtilization. To add one, put its field at the end of the struct and its row here, and count
/// it through `shardCounter` where the event happens.
inline constexpr auto shardStatistics = std::to_array<Statistic<ShardUtilization>>({
    {&ShardUtilization::messagesIn, StatisticKind::Counter, "messagesIn", "messages_received_total",
     "Calls, replies and posts from shards."},
    {&ShardUtilization::messagesOut, StatisticKind::Counter, "messagesOut", "messages_sent_total",
     "Calls, replies and posts to shards."},
    {&ShardUtilization::connections, StatisticKind::Gauge, "connections", "connections",
     "Connections that servers are handling."},
    {&ShardUtilization::connectionsMoved, StatisticKind::Counter, "connectionsMoved", "connections_moved_total",
     "Connections that have moved from the shard."},
    {&ShardUtilization::requestsShed, StatisticKind::Counter, "requestsShed", "requests_shed_total",
     "Requests that were refused for overload."},
    {&ShardUtilization::serversAccepting, StatisticKind::Gauge, "serversAccepting", "servers_accepting",
     "Servers of the shard that accept connections."},
    {&ShardUtilization::serversDraining, StatisticKind::Gauge, "serversDraining", "servers_draining",
     "Servers of the shard that drain."},
});

} // namespace detail

/// Every shard's figures at one moment. Subtract an earlier one to get a window.
///
/// A plain value: no call waits, and any thread may use it.
///
///     const Utilization before = runtime.utilization();
///     sleepFor(1s);
///     const Utilization window = runtime.utilization() - before;
///     const double busy = window.total.busyRatio();
struct Utilization {
    /// How one HTTP route has answered, on a shard or on several.
    struct Route {
        /// The method and the pattern, as in `GET /users/{id}`. It is the name of the route's activity too.
        std::string name;
        /// How many responses had each status. One that was cut short counts as 500, or as 499 if the server found
        /// that the client had gone. Beyond 31 different statuses on one shard, the rest count as 0.
        std::map<int, std::uint64_t> responses = {};
        /// From when the shard had a request's head and turned to it, until the connection had the whole response.
        DelayHistogram latency{};
    };

    std::vector<ShardUtilization> shards; ///< In the order of their numbers.
    ReactorStats total;                   ///< The sum, so its ratios are all busy or idle time over all time.
    /// For each of `shards`, every scheduling group of the process, oldest first. So "main" is the first.
    std::vector<std::vector<SchedulingGroupStats>> groupsByShard = {};
    /// For each of `shards`, what it was busy with, the busiest first. These add up to its busy time.
    std::vector<std::vector<ReactorStats::Activity>> activitiesByShard = {};
    /// For each of `shards`, the HTTP routes that have answered, by name.
    std::vector<std::vector<Route>> routesByShard = {};

    /// The length of time that the figures cover.
    [[nodiscard]] double seconds() const noexcept;

    /// The mean of the shards' steal ratios.
    [[nodiscard]] double stealRatio() const noexcept;

    /// Every group's figures, summed over the shards.
    [[nodiscard]] std::vector<SchedulingGroupStats> groups() const;
    /// The sum of the shards' figures for one group.
    [[nodiscard]] SchedulingGroupStats groupStats(SchedulingGroup group) const;
    /// One group's figures on one shard. A group that was made after the reading has had no time. Throws
    /// `std::out_of_range` if the view has no shard of that number.
    [[nodiscard]] SchedulingGroupStats groupStats(SchedulingGroup group, unsigned shard) const;

    /// Every activity's figures, summed over the shards, the busiest first.
    [[nodiscard]] std::vector<ReactorStats::Activity> activities() const;
    /// Every route's figures, summed over the shards, by name.
    [[nodiscard]] std::vector<Route> routes() const;

    /// The number of the shard with the highest busy ratio; the first of them, in a tie.
    [[nodiscard]] unsigned busiestShard() const noexcept;
    /// How far the busiest shard's busy ratio is above the total's: 0 when the load is even.
    [[nodiscard]] double imbalance() const noexcept;
    /// The same view for the pinned shards of each NUMA node.
    [[nodiscard]] std::map<unsigned, Utilization> byNode() const;
};

/// The window between two readings, in which gauges keep their later value.
///
/// Throws `std::invalid_argument` unless both have the same number of shards. Never waits; any thread.
[[nodiscard]] Utilization operator-(Utilization later, const Utilization& earlier);

/// The figures as one line of JSON, in the shape of `pinwheel idle --json`. Never waits; any thread.
[[nodiscard]] std::string toJson(const Utilization& window);

} // namespace pinwheel
