// How busy time is divided among activities.

#include "driven_activities.hpp"

#include <thread>

namespace pinwheel::test {
namespace {

TEST_F(DrivenActivities, AreExactForEachKindOfWork) {
    run([&] {
        currentFiber().setName("fiber");
        Alarm alarm{[&] {
            const ActivityScope scope{"alarm"};
            workAs("alarm", 70us);
        }};
        for (int i = 0; i < 100; ++i) {
            workAs("fiber", 10us);
            const ActivityScope scope{"scope"};
            workAs("scope", 20us);
            oneshot([&] { workAs("scope", 5us); });
            spawn([&] { workAs("scope", 1us); }).join();
            alarm.arm(0s);
            while (alarm.armed()) yield();
        }
    });
    expectTrueWithin(0);
    EXPECT_EQ(measured.front().name, "alarm");
    EXPECT_NEAR(measured.front().busyRatio(), 70.0 / 106, 1e-9);
}

TEST(ActivityStats, ShowInTheMiddleOfALongComputation) {
    Reactor reactor;
    reactor.run([&] {
        const ActivityScope scope{"stuck"};
        std::jthread{[&] {
            const std::vector<ReactorStats::Activity> before = reactor.activityStats();
            std::this_thread::sleep_for(20ms);
            const std::vector<ReactorStats::Activity> after = reactor.activityStats();
            EXPECT_GE(busyOf(after, "stuck") - busyOf(before, "stuck"), 19ms);
        }};
    });
}

TEST(ActivityLedger, RecoversFromASleepThatWasTakenForWork) {
    constexpr detail::ActivityId idler{2};
    constexpr detail::ActivityId first{3};
    constexpr detail::ActivityId second{4};
    constexpr detail::ActivityId loop = detail::ActivityId::Loop;
    constexpr Cycles tolerance = 10;
    detail::ActivityLedger ledger;
    EXPECT_EQ(ledger.divide(1000, idler, tolerance)[indexOf(idler)], 1000U);

    ledger.book(first, 1000); // the busy time that readers see stands still meanwhile
    EXPECT_EQ(ledger.divide(1000, loop, tolerance)[indexOf(first)], 0U);
    ledger.book(second, 1000);
    EXPECT_EQ(ledger.divide(2000, loop, tolerance)[indexOf(second)], 1000 - tolerance);
    ledger.book(idler, 1000);
    EXPECT_EQ(ledger.divide(3000, loop, tolerance)[indexOf(idler)], 2000 - tolerance);
}

TEST(ActivityLedger, LosesNothingToAReaderThatIsHeldUp) {
    constexpr detail::ActivityId worker{2};
    constexpr detail::ActivityId loop = detail::ActivityId::Loop;
    detail::ActivityLedger ledger;
    ledger.book(worker, 150);
    EXPECT_EQ(ledger.divide(100, loop, 10)[indexOf(worker)], 100U);
    EXPECT_EQ(ledger.divide(150, loop, 10)[indexOf(worker)], 150U);
}

TEST(ActivityStats, NeverGoBackAndAddUpToTheBusyTime) {
    inFiber([] {
        Scope workers;
        for (const char* name : {"first", "second"}) {
            workers.spawn([name] {
                for (;;) {
                    const ActivityScope scope{name};
                    for (int i = 0; i < 1000; ++i) yield();
                    sleepFor(1us);
                }
            });
        }
        offload([liveStats = detail::sharedLiveStats()] {
            detail::FullSnapshot last = liveStats->fullSnapshot();
            for (int i = 0; i < scaled(5000); ++i) {
                detail::FullSnapshot next = liveStats->fullSnapshot();
                for (const ReactorStats::Activity& each : last.activities)
                    ASSERT_GE(busyOf(next.activities, each.name), each.busy);
                constexpr double rounding = 10;
                ASSERT_NEAR(static_cast<double>(busyOfAll(next.activities).count()),
                            1e9 * next.reactor.seconds(next.reactor.busyCycles), rounding);
                last = std::move(next);
            }
        });
    });
}

} // namespace
} // namespace pinwheel::test
