#include "observe/stall_tracker.hpp"

#include <algorithm>

namespace pinwheel::detail {

void StallTracker::sampleProgress() noexcept {
    if (length_ >= threshold_ && !isReported_) ++skipped_;
    cpuTime_.reset();
    length_ = {};
    isReported_ = false;
}

void StallTracker::sampleNoProgress(Duration cpuTime, bool isBlocked) noexcept {
    if (cpuTime_) {
        // A blocked thread uses no CPU time, so a period that begins or ends in a system call counts in full.
        const Duration blockedTime = isBlocked_ || isBlocked ? samplePeriod_ : Duration{};
        length_ += std::max(cpuTime - *cpuTime_, blockedTime);
    }
    cpuTime_ = cpuTime;
    isBlocked_ = isBlocked;
}

bool StallTracker::isReportDue(Clock::time_point time) const noexcept {
    return !isReported_ && length_ >= threshold_ && time >= nextReportAllowed_;
}

Stall StallTracker::takeReport(Clock::time_point time) noexcept {
    Stall stall{.length = length_, .blocked = isBlocked_, .skipped = skipped_};
    isReported_ = true;
    skipped_ = 0;
    nextReportAllowed_ = saturatingAdd(time, reportInterval_);
    return stall;
}

} // namespace pinwheel::detail
