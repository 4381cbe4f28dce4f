#pragma once

#include "observe/steal_meter.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <atomic>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace pinwheel::detail {

/// Reads steal meters for the shards, which must not wait for /proc. Its thread sleeps unless it is asked. Any thread.
class StealSampler : NonCopyable {
public:
    ~StealSampler() { stop(); }

    /// Does nothing the second time. The meters must outlive `stop`. Throws `std::system_error`.
    void start(std::span<const StealMeter* const> meters, const std::vector<unsigned>& cpus);
    void stop() noexcept;

    /// The share of the time between that meter's last two samples that was stolen. It also asks for a new sample.
    [[nodiscard]] double recentRatio(unsigned meter) noexcept;

private:
    struct Sampled {
        const StealMeter* meter = nullptr;
        std::atomic<bool> wanted = false;
        std::atomic<double> ratio = 0; ///< It orders nothing.

        // As of the last sample.
        Duration stolen{};
        Clock::time_point when;
    };

    void run() noexcept;
    void wake() noexcept;

    std::vector<Sampled> sampled_;
    /// Raised after `wanted` or `stopped_`, and lowered before they are read.
    std::atomic<bool> woken_ = false;
    std::atomic<bool> stopped_ = false;
    std::mutex mutex_; ///< For starting and stopping.
    Thread thread_;
};

} // namespace pinwheel::detail
