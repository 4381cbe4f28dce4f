#include <pinwheel/shard/utilization.hpp>

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/observe/route_accounts.hpp>

#include <algorithm>
#include <stdexcept>

namespace pinwheel {
namespace {

/// `place` is an index of `view.shards`. A view that a user has put together may have no groups. The view may come from
/// a simulated host, whose groups have other numbers, so they are found by name.
SchedulingGroupStats groupStatsAt(const Utilization& view, std::size_t place, SchedulingGroupStats unused) {
    if (place >= view.groupsByShard.size()) return unused;
    const std::vector<SchedulingGroupStats>& groups = view.groupsByShard[place];
    const auto found = std::ranges::find(groups, unused.name, &SchedulingGroupStats::name);
    if (found != groups.end()) return *found;
    if (!groups.empty()) unused.total = groups.front().total;
    return unused;
}

SchedulingGroupStats sumOverShards(const Utilization& view, const SchedulingGroupStats& unused) {
    SchedulingGroupStats sum = groupStatsAt(view, 0, unused);
    for (std::size_t place = 1; place < view.shards.size(); ++place) sum = sum + groupStatsAt(view, place, unused);
    return sum;
}

SchedulingGroupStats statsOfUnused(SchedulingGroup group) {
    return {.name = std::string{group.name()}, .shares = group.shares()};
}

Duration wholeTimeOf(const ReactorStats& stats) noexcept {
    return std::chrono::round<Duration>(std::chrono::duration<double>{stats.seconds(stats.totalCycles)});
}

/// The shards of `later` must be windows already.
void subtractActivities(Utilization& later, const Utilization& earlier) {
    for (std::size_t place = 0; place < std::min(later.activitiesByShard.size(), later.shards.size()); ++place) {
        detail::ActivitySum window;
        window.add(later.activitiesByShard[place]);
        if (place < earlier.activitiesByShard.size()) window.subtract(earlier.activitiesByShard[place]);
        later.activitiesByShard[place] = window.list(wholeTimeOf(later.shards[place].stats));
    }
}

void subtractRoutes(Utilization& later, const Utilization& earlier) {
    for (std::size_t place = 0; place < std::min(later.routesByShard.size(), earlier.routesByShard.size()); ++place) {
        detail::RouteSum window;
        for (const Utilization::Route& route : later.routesByShard[place]) window.add(route);
        for (const Utilization::Route& route : earlier.routesByShard[place]) window.subtract(route);
        later.routesByShard[place] = window.list();
    }
}

} // namespace

SchedulingGroupStats Utilization::groupStats(SchedulingGroup group, unsigned shard) const {
    const auto found = std::ranges::find(shards, shard, &ShardUtilization::shard);
    if (found == shards.end()) throw std::out_of_range{"this view has no shard " + std::to_string(shard)};
    return groupStatsAt(*this, static_cast<std::size_t>(found - shards.begin()), statsOfUnused(group));
}

SchedulingGroupStats Utilization::groupStats(SchedulingGroup group) const {
    return sumOverShards(*this, statsOfUnused(group));
}

std::vector<SchedulingGroupStats> Utilization::groups() const {
    if (groupsByShard.empty()) return {};
    const auto fullest = std::ranges::max_element(groupsByShard, {}, [](const auto& each) { return each.size(); });
    std::vector<SchedulingGroupStats> sums;
    sums.reserve(fullest->size());
    for (const SchedulingGroupStats& group : *fullest) {
        sums.push_back(sumOverShards(*this, {.name = group.name, .shares = group.shares}));
    }
    return sums;
}

std::vector<ReactorStats::Activity> Utilization::activities() const {
    detail::ActivitySum sum;
    for (const std::vector<ReactorStats::Activity>& ofShard : activitiesByShard) sum.add(ofShard);
    return sum.list(wholeTimeOf(total));
}

std::vector<Utilization::Route> Utilization::routes() const {
    detail::RouteSum sum;
    for (const std::vector<Utilization::Route>& ofShard : routesByShard) {
        for (const Utilization::Route& route : ofShard) sum.add(route);
    }
    return sum.list();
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
        if (place < activitiesByShard.size()) node.activitiesByShard.push_back(activitiesByShard[place]);
        if (place < routesByShard.size()) node.routesByShard.push_back(routesByShard[place]);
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
        for (SchedulingGroupStats& group : later.groupsByShard[place]) {
            group = group - groupStatsAt(earlier, place, {.name = group.name, .shares = group.shares});
        }
    }
    subtractActivities(later, earlier);
    subtractRoutes(later, earlier);
    later.total = later.total - earlier.total;
    return later;
}

} // namespace pinwheel
