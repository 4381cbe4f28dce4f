// Scheduling groups in a runtime's utilization view.

#include <support/groups.hpp>

#include <thread>

namespace pinwheel::test {
namespace {

using GroupUtilization = WithGroups;

TEST_F(GroupUtilization, ShowsThatAnIdleRuntimeStaysAsleep) {
    RuntimeOptions options = unpinned(2);
    options.reactor.spinBeforeSleep = {};
    Runtime runtime{options};
    runtime.run([&] {
        for (const SchedulingGroup group : {small, large})
            runIn(group, [] { invokeOnAll([] { spawn(waitForEver).detach(); }); });
    });
    const auto staysAsleep = [&] {
        const Utilization before = runtime.utilization();
        tiny.setShares(1);
        std::this_thread::sleep_for(200ms);
        const ReactorStats window = (runtime.utilization() - before).total;
        return window.sleepCycles == window.totalCycles && window.numSleeps == 0;
    };
    waitUntil(staysAsleep);
    EXPECT_TRUE(staysAsleep());
}

TEST_F(GroupUtilization, IsInTheViewAndItsJson) {
    Runtime runtime{unpinned(2)};
    const Utilization before = runtime.utilization();
    const SchedulingGroup late{"made \"late\" \xff", 20};
    runIn(late, [&] { runtime.submitTo(1, [] { computeFor(20ms); }); });
    const Utilization window = runtime.utilization() - before;

    EXPECT_EQ(before.groupStats(late).busy, 0ns);
    EXPECT_EQ(window.groupStats(late, 0).busy, 0ns);
    EXPECT_THROW((void)window.groupStats(late, 2), std::out_of_range);
    const SchedulingGroupStats there = window.groupStats(late, 1);
    const ReactorStats& shard = window.shards[1].stats;
    EXPECT_GE(there.busy, 19ms);
    EXPECT_EQ(there.delay.count(), 1U);
    EXPECT_LE(there.busyRatio(), shard.busyRatio() + 1e-6);
    EXPECT_NEAR(std::chrono::duration<double>{there.total}.count(), shard.seconds(shard.totalCycles), 1e-6);
    EXPECT_THAT(window.groups(), testing::Contains(testing::Field(&SchedulingGroupStats::busy, there.busy)));
    static_assert(std::is_trivially_copyable_v<ShardUtilization>, "as it is in release 1.0");

    const std::string json = toJson(window);
    EXPECT_THAT(json, HasSubstr(R"("groups":[{"name":"main","shares":100,"busy":)"));
    EXPECT_THAT(json, HasSubstr(R"({"name":"made \"late\" )"
                                "\ufffd"
                                R"(","shares":20,"busy":0.0,"delayP99Seconds":0.0})"));
}

} // namespace
} // namespace pinwheel::test
