// The figures of groups, activities and files.

#include <pinwheel/core.hpp>
#include <pinwheel/core/activity_scope.hpp>
#include <pinwheel/core/delay_histogram.hpp>
#include <pinwheel/core/scheduling_group.hpp>
#include <pinwheel/core/scheduling_group_stats.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Stats, DelayHistogram) {
    const DelayHistogram one{.counts = {1}, .sumNanoseconds = 500};
    EXPECT_TRUE(one.counts.size() == DelayHistogram::bucketCount);
    EXPECT_TRUE(DelayHistogram::bound(1) == 2us);
    EXPECT_TRUE((one + one).count() == 2);
    EXPECT_TRUE((one + one - one).sumNanoseconds == 500);
    EXPECT_TRUE(one.quantile(0.99) <= 1us);
}

TEST(Stats, OfAGroup) {
    const SchedulingGroupStats stats{.name = "main", .shares = 100, .busy = 1s, .total = 4s, .delay = {}};
    EXPECT_TRUE((stats + stats - stats).busyRatio() == 0.25);
    const Reactor reactor;
    EXPECT_TRUE(reactor.groupStats(SchedulingGroup::main()).name == "main");
}

TEST(Stats, OfActivities) {
    const ReactorStats::Activity example{.name = "example", .busy = 1s, .total = 2s};
    EXPECT_TRUE(example.busyRatio() == 0.5);

    Reactor reactor;
    reactor.run([] {
        const ActivityScope outer{"outer"};
        const ActivityScope inner{ActivityScope::Name{"inner"}};
        const Clock::time_point end = now() + 1ms;
        while (now() < end) maybeYield();
    });
    const std::vector<ReactorStats::Activity> activities = reactor.activityStats();
    EXPECT_TRUE(std::ranges::count(activities, "inner", &ReactorStats::Activity::name) == 1);
}

TEST(Stats, OfFiles) {
    const ReactorStats stats{.numFileOperations = 1,
                             .numCachedFileReads = 2,
                             .fileBytesRead = 3,
                             .fileBytesWritten = 4,
                             .fileOperationsInFlight = 5,
                             .fileOperationsQueued = 6,
                             .fileLatency = {.counts = {7}}};
    EXPECT_TRUE((stats + stats).fileLatency.count() == 14);
}
