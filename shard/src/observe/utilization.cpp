#include <pinwheel/shard/utilization.hpp>

#include <algorithm>
#include <stdexcept>

namespace pinwheel {
namespace {

SchedulingGroup groupNumbered(std::size_t index) noexcept {
    return SchedulingGroup{static_cast<detail::GroupId>(index)};
}

} // namespace

SchedulingGroupStats ShardUtilization::groupStats(SchedulingGroup group) const {
    const std::size_t index = detail::indexOf(idOf(group));
    if (index < groups.size()) return groups[index];
    const Duration total = groups.empty() ? Duration{} : groups.front().total;
    return {.name = std::string{group.name()}, .shares = group.shares(), .total = total};
}

SchedulingGroupStats Utilization::groupStats(SchedulingGroup group) const {
    SchedulingGroupStats sum{.name = std::string{group.name()}, .shares = group.shares()};
    for (const ShardUtilization& shard : shards) sum = shard.groupStats(group) + sum;
    return sum;
}

std::vector<SchedulingGroupStats> Utilization::groups() const {
    std::size_t count = 0;
    for (const ShardUtilization& shard : shards) count = std::max(count, shard.groups.size());
    std::vector<SchedulingGroupStats> sums;
    sums.reserve(count);
    for (std::size_t index = 0; index < count; ++index) sums.push_back(groupStats(groupNumbered(index)));
    return sums;
}

double ShardUtilization::stealRatio() const noexcept {
    // The kernel counts a wait only when the wait ends, so a short window can have more steal than its length.
    const double length = stats.seconds(stats.totalCycles);
    return length > 0 ? std::min(std::chrono::duration<double>{steal}.count() / length, 1.0) : 0;
}

double Utilization::stealRatio() const noexcept {
    double sum = 0;
    for (const ShardUtilization& shard : shards) sum += shard.stealRatio();
    return shards.empty() ? 0 : sum / static_cast<double>(shards.size());
}

double Utilization::seconds() const noexcept {
    return shards.empty() ? 0 : total.seconds(total.totalCycles) / static_cast<double>(shards.size());
}

unsigned Utilization::busiestShard() const noexcept {
    const auto busiest =
        std::ranges::max_element(shards, {}, [](const ShardUtilization& each) { return each.stats.busyRatio(); });
    return busiest != shards.end() ? busiest->shard : 0;
}

double Utilization::imbalance() const noexcept {
    double most = 0;
    for (const ShardUtilization& shard : shards) most = std::max(most, shard.stats.busyRatio() - total.busyRatio());
    return most;
}

std::map<unsigned, Utilization> Utilization::byNode() const {
    std::map<unsigned, Utilization> nodes;
    for (const ShardUtilization& shard : shards) {
        if (!shard.node) continue;
        Utilization& node = nodes[*shard.node];
        node.shards.push_back(shard);
        node.total = node.total + shard.stats;
    }
    return nodes;
}

Utilization operator-(Utilization later, const Utilization& earlier) {
    if (later.shards.size() != earlier.shards.size()) {
        throw std::invalid_argument{"cannot subtract the utilization of runtimes with different numbers of shards"};
    }
    for (std::size_t i = 0; i < later.shards.size(); ++i) {
        ShardUtilization& shard = later.shards[i];
        shard.stats = shard.stats - earlier.shards[i].stats;
        shard.steal -= std::min(shard.steal, earlier.shards[i].steal);
        detail::subtractStatistics(detail::shardStatistics, shard, earlier.shards[i]);
        for (std::size_t index = 0; index < shard.groups.size(); ++index) {
            shard.groups[index] = shard.groups[index] - earlier.shards[i].groupStats(groupNumbered(index));
        }
    }
    later.total = later.total - earlier.total;
    return later;
}

} // namespace pinwheel
