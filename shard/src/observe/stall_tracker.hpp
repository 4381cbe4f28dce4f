#pragma once

#include <pinwheel/core/time.hpp>
#include <pinwheel/shard/stalls.hpp>

#include <cstdint>
#include <optional>

namespace pinwheel::detail {

/// A shard that makes no progress is not always stalled: the kernel may be running something else on its CPU. This
/// class decides, from periodic samples of one shard, when there is a stall and when to report it.
///
/// Only time on the CPU or in a system call counts. A stall is reported at most once, and reports keep
/// `StallOptions::reportInterval` apart. A plain value, with no thread and no clock.
class StallTracker {
public:
    /// The time from one sample to the next.
    [[nodiscard]] static Duration samplePeriod(const StallOptions& options) noexcept { return options.threshold / 4; }

    StallTracker() = default;
    explicit StallTracker(const StallOptions& options) noexcept
        : threshold_{options.threshold}, reportInterval_{options.reportInterval}, samplePeriod_{samplePeriod(options)} {
    }

    /// Takes a sample in which the shard had moved on, or was running none of the user's code.
    void sampleProgress() noexcept;
    /// Takes a sample in which the shard was still in the same piece of the user's code.
    void sampleNoProgress(Duration cpuTime, bool isBlocked) noexcept;

    /// Whether the latest sample showed no progress.
    [[nodiscard]] bool suspectsStall() const noexcept { return cpuTime_.has_value(); }
    [[nodiscard]] bool isReportDue(Clock::time_point time) const noexcept;
    /// Counts the present stall as reported at `time`. Fills in all but the shard, the culprit and the backtrace.
    [[nodiscard]] Stall takeReport(Clock::time_point time) noexcept;

private:
    Duration threshold_{};
    Duration reportInterval_{};
    Duration samplePeriod_{};

    // As of the latest sample.
    std::optional<Duration> cpuTime_; ///< Empty while the shard makes progress.
    bool isBlocked_ = false;

    Duration length_{}; ///< Of the present stall.
    bool isReported_ = false;
    unsigned skipped_ = 0; ///< Stalls that ended unreported since the latest report.
    Clock::time_point nextReportAllowed_;
};

} // namespace pinwheel::detail
