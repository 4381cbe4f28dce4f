#include <pinwheel/shard/utilization.hpp>

#include <algorithm>
#include <stdexcept>

namespace pinwheel {
namespace {

SchedulingGroup groupNumbered(std::size_t index) noexcept {
    return SchedulingGroup{static_cast<detail::GroupId>(index)};
}

/// `place` is an index of `view.shards`. A view that a user has put together may have no groups.
SchedulingGroupStats groupStatsAt(const Utilization& view, std::size_t place, SchedulingGroup group) {
    SchedulingGroupStats unused{.name = std::string{group.name()}, .shares = group.shares()};
    if (place >= view.groupsByShard.size()) return unused;
    const std::vector<SchedulingGroupStats>& groups = view.groupsByShard[place];
    const std::size_t index = detail::indexOf(idOf(group));
    if (index < groups.size()) return groups[index];
    if (!groups.empty()) unused.total = groups.front().total;
    return unused;
}

} // namespace

SchedulingGroupStats Utilization::groupStats(SchedulingGroup group, unsigned shard) const {
    const auto found = std::ranges::find(shards, shard, &ShardUtilization::shard);
    if (found == shards.end()) throw std::out_of_range{"this view has no shard " + std::to_string(shard)};
    return groupStatsAt(*this, static_cast<std::size_t>(found - shards.begin()), group);
}

SchedulingGroupStats Utilization::groupStats(SchedulingGroup group) const {
    SchedulingGroupStats sum = groupStatsAt(*this, 0, group);
    for (std::size_t place = 1; place < shards.size(); ++place) sum = sum + groupStatsAt(*this, place, group);
    return sum;
}

std::vector<SchedulingGroupStats> Utilization::groups() const {
    std::size_t count = 0;
    for (const std::vector<SchedulingGroupStats>& each : groupsByShard) count = std::max(count, each.size());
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
    for (std::size_t place = 0; place < shards.size(); ++place) {
        const ShardUtilization& shard = shards[place];
        if (!shard.node) continue;
        Utilization& node = nodes[*shard.node];
        node.shards.push_back(shard);
        if (place < groupsByShard.size()) node.groupsByShard.push_back(groupsByShard[place]);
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
    }
    for (std::size_t place = 0; place < later.groupsByShard.size(); ++place) {
        std::vector<SchedulingGroupStats>& groups = later.groupsByShard[place];
        for (std::size_t index = 0; index < groups.size(); ++index) {
            groups[index] = groups[index] - groupStatsAt(earlier, place, groupNumbered(index));
        }
    }
    later.total = later.total - earlier.total;
    return later;
}

} // namespace pinwheel
