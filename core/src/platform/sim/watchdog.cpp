#include "platform/sim/watchdog.hpp"

#include "platform/sim/reports.hpp"

#include <algorithm>

namespace pinwheel::detail::sim {
namespace {

class Watchdog {
public:
    Watchdog(World& world, Duration stuckAfter) noexcept
        : world_{world}, kernel_{world.kernel}, stuckAfter_{stuckAfter},
          period_{std::min<Duration>(stuckAfter / 4, std::chrono::milliseconds{100})} {}

    void run() {
        kernel_.takeBaton(kernel_.lock());
        for (;;) {
            const bool isStandstill = kernel_.awaitStandstill(period_);
            std::unique_lock lock = kernel_.lock();
            if (isStandstill && kernel_.isOver()) return;
            if (isStandstill || kernel_.isOver()) continue;

            sample(lock);
            if (kernel_.progress() != progress_ || blockedFor_ + busyFor_ < stuckAfter_) continue;
            if (kernel_.running() == nullptr) { // all that can still run is stuck
                kernel_.freezeStuckThreads();
                kernel_.takeBaton(std::move(lock));
                continue;
            }
            reportAndTakeBaton(std::move(lock));
        }
    }

private:
    /// The baton's holder. While nobody has it, the run waits for a stuck thread.
    [[nodiscard]] const Thread& watchedThread() const noexcept {
        if (kernel_.running() != nullptr) return *kernel_.running();
        return **std::ranges::find(kernel_.threads(), Thread::State::Stuck, &Thread::state);
    }

    /// Brings `blockedFor_` and `busyFor_` up to date.
    void sample(std::unique_lock<std::mutex>& lock) {
        if (kernel_.progress() != progress_) {
            progress_ = kernel_.progress();
            blockedFor_ = {};
            busyFor_ = {};
            cpuTime_.reset();
            return;
        }
        const int watched = watchedThread().real.id();
        lock.unlock(); // or a thread that spins on the clock would be found waiting for this mutex
        const std::optional<RealThreadStatus> status = statusOfRealThread(watched);
        lock.lock();
        if (!status || status->isBlocked) {
            blockedFor_ += period_;
        } else if (cpuTime_) {
            busyFor_ += status->cpuTime - *cpuTime_;
        }
        if (status) cpuTime_ = status->cpuTime;
    }

    void reportAndTakeBaton(std::unique_lock<std::mutex> lock) {
        // A thread may enter the kernel with the stats' own mutex held, so that one must not be taken second.
        const std::shared_ptr<const LiveStats> liveStats = kernel_.running()->liveStats;
        lock.unlock();
        const std::string work = liveStats ? liveStats->describeRunning() : "";
        lock.lock();
        if (kernel_.progress() != progress_ || kernel_.running()->isInKernel) return;

        kernel_.lookForForeignThreads(); // a wait for one of those is better reported as that
        world_.noteFailure(describeStuckThread(*kernel_.running(), work, blockedFor_ > busyFor_, stuckAfter_));
        kernel_.takeBaton(std::move(lock));
    }

    World& world_;
    Kernel& kernel_;
    const Duration stuckAfter_;
    const Duration period_;

    std::uint64_t progress_ = 0;
    // Since the last progress.
    Duration blockedFor_{};
    Duration busyFor_{};
    std::optional<Duration> cpuTime_; ///< The watched thread's, at the last sample.
};

} // namespace

bool runUnderWatch(World& world, Duration stuckAfter) {
    Watchdog{world, stuckAfter}.run();

    const std::unique_lock lock = world.kernel.lock();
    world.kernel.reapThreads();
    return world.kernel.threads().empty();
}

} // namespace pinwheel::detail::sim
