#pragma once

#include "observe/steal_meter.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

namespace pinwheel::detail {

/// Reading a StealMeter reads a file in /proc, which a shard cannot afford on its loop. A thread of this class reads
/// the meters for the shards, and sleeps unless it is asked. Any thread.
class StealSampler : NonCopyable {
public:
    ~StealSampler() { stop(); }

    /// Starts the thread on `cpus`, unless it is running. The meters must outlive `stop`. Throws `std::system_error`.
    void start(std::span<const StealMeter* const> meters, const std::vector<unsigned>& cpus);
    /// Blocks until the thread has ended.
    void stop() noexcept;

    /// The steal ratio between that meter's last two samples. It also asks for a new sample. Never blocks.
    [[nodiscard]] double recentRatio(unsigned meter) noexcept;

private:
    struct SampledMeter {
        const StealMeter* meter = nullptr;
        std::atomic<bool> isWanted = false;
        std::atomic<double> ratio = 0; ///< Orders nothing.

        // As of the last sample.
        Duration stolen{};
        Clock::time_point when;

        void sample() noexcept;
    };

    /// A Runtime may outlive a simulated process, and then nobody calls `stop`.
    [[nodiscard]] bool mustEnd() const noexcept { return isStopped_ || platform().processIsKilled(); }
    void run() noexcept;
    void sleepUntilWoken() noexcept;
    /// Takes a lock on `sleeping_`, and releases it.
    void wake(ThreadCondition::Lock lock) noexcept;

    std::vector<SampledMeter> meters_;
    std::atomic<bool> isStopped_ = false;
    /// A waker sets this after `isWanted` or `isStopped_`, and the thread clears this before it reads them.
    bool isWoken_ = false; ///< Under `sleeping_`.
    std::mutex sleeping_;
    ThreadCondition woken_{idleWait};
    std::mutex startingOrStopping_;
    Thread thread_;
};

} // namespace pinwheel::detail
