#pragma once

#include "observe/foreground.hpp"
#include "observe/steal_meter.hpp"
#include "observe/steal_sampler.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/observe/counters.hpp>
#include <pinwheel/shard/detail/observe/load.hpp>
#include <pinwheel/shard/detail/observe/route_accounts.hpp>
#include <pinwheel/shard/placement.hpp>
#include <pinwheel/shard/utilization.hpp>

#include <memory>
#include <vector>

namespace pinwheel::detail {

/// A busy or stuck shard cannot be asked how loaded it is. Each shard therefore publishes its figures as it goes, and
/// this class reads them from any thread, without waking a shard.
class LoadMonitor : NonCopyable {
public:
    /// `plan` must outlive the monitor.
    explicit LoadMonitor(const Plan& plan) : plan_{plan}, shards_(plan.shards.size()) {}

    // For the shard's own thread. Every shard must be attached before anything is read.

    /// Also gives the thread its ShardCounters and RouteAccounts.
    void attachThisThread(unsigned shard);
    void detachThisThread(unsigned shard) noexcept { shards_[shard].steal.stop(); }

    /// Takes a descriptor for each shard, if there are plenty, so that steal time can be read at the descriptor limit.
    void keepFilesOpen() noexcept;

    /// All the figures of all shards. It reads a file in /proc for each.
    [[nodiscard]] Utilization utilization() const;
    [[nodiscard]] const std::shared_ptr<const LiveStats>& liveStats(unsigned shard) const noexcept {
        return shards_[shard].liveStats;
    }

    void markForeground(GroupId group) noexcept { foreground_.mark(group); }
    /// A few figures of one shard. It reads no file, so a shard can afford to call it often.
    [[nodiscard]] LoadReading load(unsigned shard) const noexcept { return foreground_.read(*liveStats(shard)); }

    /// Starts the thread that `recentSteal` depends on, unless that is running. Throws `std::system_error`.
    void startSamplingSteal();
    void stopSamplingSteal() noexcept { stealSampler_.stop(); }
    [[nodiscard]] double recentSteal(unsigned shard) noexcept { return stealSampler_.recentRatio(shard); }

private:
    /// Where one shard's figures are read from.
    struct MonitoredShard {
        std::shared_ptr<const LiveStats> liveStats;
        std::unique_ptr<ShardCounters> counters;
        std::unique_ptr<RouteAccounts> routes;
        StealMeter steal;
    };

    [[nodiscard]] ShardUtilization utilizationOf(unsigned shard, const ReactorStats& stats) const;

    const Plan& plan_;
    std::vector<MonitoredShard> shards_;
    Foreground foreground_;
    StealSampler stealSampler_;
};

} // namespace pinwheel::detail
