#pragma once

#include "observe/heartbeat.hpp"
#include "observe/stall_tracker.hpp"
#include "platform/shard_platform.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/stalls.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace pinwheel::detail {

/// A stalled shard cannot report its own stall, so a thread of this class samples every shard a few times for each
/// threshold. The thread parks once all shards have slept from one sample to the next. Any thread.
class StallDetector : NonCopyable {
public:
    /// The detector's thread runs on `cpus`. Throws if an option is invalid, or the thread cannot start.
    StallDetector(StallOptions options, unsigned shards, const std::vector<unsigned>& cpus);
    ~StallDetector() { stop(); }

    /// Blocks until the detector's thread has ended. One caller at a time.
    void stop() noexcept;

    [[nodiscard]] Heartbeat& heartbeat(unsigned shard) noexcept { return shards_[shard].heartbeat; }

    // For the shard's own thread, before and after its reactor runs.

    void attachThisThread(unsigned shard, std::shared_ptr<const LiveStats> liveStats,
                          std::unique_ptr<ThreadProbe> probe) noexcept;
    void detachThisThread(unsigned shard) noexcept;

    // For a Heartbeat.

    [[nodiscard]] bool isParked() const noexcept { return isParked_; }
    void unpark() noexcept;

private:
    struct SampledShard {
        Heartbeat heartbeat;

        std::mutex mutex; ///< Guards the next two, and so keeps the shard's thread alive while it is probed.
        std::shared_ptr<const LiveStats> liveStats; ///< Null until the shard is attached.
        std::unique_ptr<ThreadProbe> probe;         ///< Set only while the shard is attached.

        // For the detector's thread only.
        std::uint64_t progress = 0; ///< As of the latest sample.
        StallTracker tracker;
    };

    void run() noexcept;
    void sampleAndReport(unsigned number) noexcept;
    /// Gives the stall to report, if there is one.
    [[nodiscard]] std::optional<Stall> sample(unsigned number);
    void report(const Stall& stall) const;
    /// Whether every shard has ended, or has slept since the previous call.
    [[nodiscard]] bool allShardsSlept() noexcept;

    const StallOptions options_;
    std::vector<SampledShard> shards_;
    std::atomic<bool> isParked_ = false; ///< Heartbeat's comment gives the order of its accesses.
    std::mutex mutex_;
    ThreadCondition changed_{idleWait};
    bool isStopped_ = false;
    Thread thread_;
};

} // namespace pinwheel::detail
