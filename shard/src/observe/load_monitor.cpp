#include "observe/load_monitor.hpp"

#include "runtime/shard.hpp"

namespace pinwheel::detail {

void LoadMonitor::attachThisThread(const Shard& shard) {
    Source& source = sources_[shard.number];
    source.liveStats = sharedLiveStats();
    source.shard = &shard;
    source.steal.start();
}

void LoadMonitor::keepFilesOpen() noexcept {
    for (Source& source : sources_) source.steal.keepOpen();
}

Utilization LoadMonitor::utilization() const {
    Utilization view;
    view.shards.reserve(sources_.size());
    for (unsigned shard = 0; shard < sources_.size(); ++shard) {
        view.shards.push_back(utilizationOf(shard));
        view.total = view.total + view.shards.back().stats;
    }
    return view;
}

ShardUtilization LoadMonitor::utilizationOf(unsigned shard) const {
    const Source& source = sources_[shard];
    ShardUtilization figures{.shard = shard, .stats = source.liveStats->snapshot(), .steal = source.steal.read()};
    if (const std::optional<Cpu>& cpu = plan_.shards[shard]) {
        figures.cpu = cpu->id;
        figures.node = cpu->node;
    }
    figures.messagesIn = source.shard->mailbox.received();
    figures.messagesOut = source.shard->mailbox.sent();
    figures.connections = source.shard->connections.get();
    return figures;
}

void LoadMonitor::startSamplingSteal() {
    std::vector<const StealMeter*> meters;
    meters.reserve(sources_.size());
    for (const Source& source : sources_) meters.push_back(&source.steal);
    stealSampler_.start(meters, plan_.helperCpus);
}

LoadReading LoadMonitor::load(unsigned shard) noexcept {
    const LiveStats& liveStats = *sources_[shard].liveStats;
    const auto toDuration = [&](Cycles cycles) {
        const double seconds = static_cast<double>(cycles) / static_cast<double>(liveStats.cycleCounter.perSecond);
        return saturate(std::chrono::duration<double>{seconds});
    };
    const auto [totals, phase] = liveStats.accounting.peek(liveStats.cycleCounter);
    const auto [busy, spin, sleep] = totals;
    return {.busy = toDuration(busy),
            .total = toDuration(busy + spin + sleep),
            .stolen = stealSampler_.recentRatio(shard),
            .busyNow = phase == Phase::Busy};
}

void prepareToReadLoads() { shardFor("prepareToReadLoads").runtime.loadMonitor.startSamplingSteal(); }

LoadReading readLoad(unsigned shard) noexcept { return shardFor("readLoad").runtime.loadMonitor.load(shard); }

RelaxedCounter& connectionCount() noexcept { return shardFor("connectionCount").connections; }

} // namespace pinwheel::detail
