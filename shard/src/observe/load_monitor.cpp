#include "observe/load_monitor.hpp"

#include "runtime/shard.hpp"

namespace pinwheel::detail {
namespace {

// Null on a thread that is no shard.
thread_local constinit ShardCounters* thisShardCounters = nullptr;
thread_local constinit RouteAccounts* thisShardRoutes = nullptr;

} // namespace

void LoadMonitor::attachThisThread(unsigned shard) {
    MonitoredShard& monitored = shards_[shard];
    monitored.liveStats = sharedLiveStats();
    monitored.counters = std::make_unique<ShardCounters>();
    thisShardCounters = monitored.counters.get();
    monitored.routes = std::make_unique<RouteAccounts>();
    thisShardRoutes = monitored.routes.get();
    monitored.steal.start();
}

void LoadMonitor::keepFilesOpen() noexcept {
    for (MonitoredShard& monitored : shards_) monitored.steal.keepFileOpen();
}

Utilization LoadMonitor::utilization() const {
    Utilization view;
    view.shards.reserve(shards_.size());
    view.groupsByShard.reserve(shards_.size());
    for (unsigned shard = 0; shard < shards_.size(); ++shard) {
        FullSnapshot snapshot = shards_[shard].liveStats->fullSnapshot();
        view.shards.push_back(utilizationOf(shard, snapshot.reactor));
        view.groupsByShard.push_back(std::move(snapshot.groups));
        view.activitiesByShard.push_back(std::move(snapshot.activities));
        view.routesByShard.push_back(shards_[shard].routes->read());
        view.total = view.total + view.shards.back().stats;
    }
    return view;
}

ShardUtilization LoadMonitor::utilizationOf(unsigned shard, const ReactorStats& stats) const {
    const MonitoredShard& monitored = shards_[shard];
    ShardUtilization figures{.shard = shard, .stats = stats, .steal = monitored.steal.read()};
    if (const std::optional<Cpu>& cpu = plan_.shards[shard]) {
        figures.cpu = cpu->id;
        figures.node = cpu->node;
    }
    monitored.counters->copyTo(figures);
    return figures;
}

void LoadMonitor::startSamplingSteal() {
    std::vector<const StealMeter*> meters;
    meters.reserve(shards_.size());
    for (const MonitoredShard& monitored : shards_) meters.push_back(&monitored.steal);
    stealSampler_.start(meters, plan_.helperCpus);
}

void markForeground(GroupId group) noexcept { shardFor("markForeground").runtime.loadMonitor.markForeground(group); }

LoadReading readLoad(unsigned shard) noexcept { return shardFor("readLoad").runtime.loadMonitor.load(shard); }

void prepareToReadSteal() { shardFor("prepareToReadSteal").runtime.loadMonitor.startSamplingSteal(); }

double recentSteal(unsigned shard) noexcept { return shardFor("recentSteal").runtime.loadMonitor.recentSteal(shard); }

RouteAccounts* routesOfThisShard() noexcept { return thisShardRoutes; }

ShardCounters& countersOfThisShard() noexcept {
    if (thisShardCounters == nullptr) refuseOnThisThread("shardCounter", "is not a shard");
    return *thisShardCounters;
}

} // namespace pinwheel::detail
