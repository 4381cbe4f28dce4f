#include <support/shards.hpp>

#include "observe/stall_tracker.hpp"

namespace pinwheel::test {
namespace {

/// Samples are 25 ms apart.
struct StallPolicy : testing::Test {
    void computeOnePeriod() {
        cpuTime += 25ms;
        tracker.sampleNoProgress(cpuTime, /*isBlocked=*/false);
    }
    /// The first sample only starts the measurement.
    void computeToTheThreshold() {
        for (int sample = 0; sample < 5; ++sample) computeOnePeriod();
    }

    detail::StallTracker tracker{{.threshold = 100ms, .reportInterval = 1s}};
    Duration cpuTime{};
    const Clock::time_point start{1h};
};

TEST_F(StallPolicy, ReportsAStallOnceAndOnlyFromTheThreshold) {
    for (int sample = 0; sample < 4; ++sample) computeOnePeriod();
    EXPECT_FALSE(tracker.isReportDue(start));
    computeOnePeriod();
    ASSERT_TRUE(tracker.isReportDue(start));

    const Stall stall = tracker.takeReport(start);
    EXPECT_EQ(stall.length, 100ms);
    EXPECT_FALSE(stall.blocked);
    computeOnePeriod();
    EXPECT_FALSE(tracker.isReportDue(start + 1h));
}

TEST_F(StallPolicy, CountsTimeInASystemCallButNotTimeWaitingForACpu) {
    for (int sample = 0; sample < 100; ++sample) tracker.sampleNoProgress(cpuTime, /*isBlocked=*/false);
    EXPECT_TRUE(tracker.suspectsStall());
    EXPECT_FALSE(tracker.isReportDue(start));

    for (int sample = 0; sample < 4; ++sample) tracker.sampleNoProgress(cpuTime, /*isBlocked=*/true);
    ASSERT_TRUE(tracker.isReportDue(start));
    EXPECT_TRUE(tracker.takeReport(start).blocked);
}

TEST_F(StallPolicy, CountsTheStallsThatTheReportIntervalHides) {
    computeToTheThreshold();
    EXPECT_EQ(tracker.takeReport(start).skipped, 0U);
    for (int stall = 0; stall < 3; ++stall) {
        tracker.sampleProgress();
        EXPECT_FALSE(tracker.suspectsStall());
        computeToTheThreshold();
        EXPECT_FALSE(tracker.isReportDue(start + 999ms));
    }
    ASSERT_TRUE(tracker.isReportDue(start + 1s));
    EXPECT_EQ(tracker.takeReport(start + 1s).skipped, 2U);
}

} // namespace
} // namespace pinwheel::test
