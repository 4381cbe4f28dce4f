#pragma once

#include "platform/linux/thread_probe.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/stalls.hpp>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

namespace pinwheel::detail {

/// The stall detector: a thread that looks at the shards' liveStats a few times per threshold, and parks once all of
/// them have slept from one look to the next. Any thread.
class Watchdog : NonCopyable {
public:
    /// A shard's sleeps, told by that shard.
    class alignas(64) Pulse {
    public:
        void sleeps() noexcept { count_.store(count_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }
        void wakes() noexcept {
            ++count_;
            if (watchdog_->parked_) watchdog_->unpark();
        }

    private:
        friend Watchdog;
        /// Odd while asleep. Sequentially consistent with `parked_`: each side stores one and then loads the other.
        std::atomic<std::uint64_t> count_ = 0;
        Watchdog* watchdog_ = nullptr;
    };

    /// Throws if an option is invalid, or the thread cannot start.
    Watchdog(StallOptions options, unsigned shards, const std::vector<unsigned>& cpus);
    ~Watchdog() { stop(); }
    void stop() noexcept;

    [[nodiscard]] Pulse& pulse(unsigned shard) noexcept { return shards_[shard].pulse; }
    /// Both on the shard's own thread.
    void watchThisThread(unsigned shard, std::shared_ptr<const LiveStats> liveStats) noexcept;
    void stopWatching(unsigned shard) noexcept;

private:
    struct Watched {
        Pulse pulse;
        std::mutex mutex; ///< Keeps the thread alive while it is probed.
        std::shared_ptr<const LiveStats> liveStats;
        std::optional<ThreadProbe> probe;

        // As of the last look.
        std::uint64_t pulseSeen = 0;
        std::uint64_t progress = 0;
        std::optional<Duration> cpuTime; ///< Known only while it makes no progress.
        bool blocked = false;
        Duration held{};
        bool reported = false;
        unsigned skipped = 0;
        Clock::time_point quietUntil;
    };

    void run() noexcept;
    void lookAt(Watched& shard) const noexcept;
    [[nodiscard]] std::optional<Stall> examine(Watched& shard) const;
    void report(const Stall& stall) const;
    /// Since the last call.
    [[nodiscard]] bool allSlept() noexcept;
    void unpark() noexcept;

    const StallOptions options_;
    const Duration interval_ = options_.threshold / 4;
    std::vector<Watched> shards_;
    std::atomic<bool> parked_ = false;
    std::mutex mutex_;
    std::condition_variable changed_;
    bool stopped_ = false;
    Thread thread_;
};

} // namespace pinwheel::detail
