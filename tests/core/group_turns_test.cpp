// How one reactor divides its time among scheduling groups.

#include <support/groups.hpp>

#include <deque>

namespace pinwheel::test {
namespace {

using GroupTurns = WithGroups;

TEST_F(GroupTurns, GoBySharesAndNotByTheNumberOfFibers) {
    inDrivenTime([&] {
        Scope many{small};
        for (int i = 0; i < 200; ++i) many.spawn([&] { workForEver(smallDone); });
        competeFor(100ms);
        EXPECT_NEAR(smallShare(), 0.25, 0.002);
    });
}

TEST_F(GroupTurns, ChargeFibersThatYieldAfterLongWork) {
    inDrivenTime([&] {
        const Fiber<void> slow = spawn(small, [&] {
            for (;;) {
                work(2ms, smallDone);
                yield();
            }
        });
        competeFor(800ms);
        EXPECT_NEAR(smallShare(), 0.25, 0.005);
    });
}

TEST_F(GroupTurns, ChargeTasks) {
    struct Worker {
        Duration& done;
        Tick tick() {
            work(5us, done);
            return Tick::Yield;
        }
    };
    inDrivenTime([&] {
        for (int i = 0; i < 20; ++i) schedule(small, Worker{smallDone});
        competeFor(100ms);
        EXPECT_NEAR(smallShare(), 0.25, 0.002);
    });
}

TEST_F(GroupTurns, HoldBackAnAlarmThatIsAlwaysDue) {
    ManualClock clock;
    inDrivenTime(
        [&] {
            Alarm again{small, [&] {
                            work(100us, smallDone);
                            again.arm(0s);
                        }};
            again.arm(0s);
            competeFor(100ms);
            EXPECT_NEAR(smallShare(), 0.25, 0.003);
        },
        {.clock = &clock});
}

TEST_F(GroupTurns, HoldBackAFiberThatOnlyVisits) {
    inDrivenTime([&] {
        const Fiber<void> visitor = spawn([&] {
            for (;;) {
                runIn(small, [&] { work(10us, smallDone); });
                maybeYield();
            }
        });
        competeFor(100ms);
        EXPECT_NEAR(smallShare(), 0.25, 0.003);
    });
}

TEST_F(GroupTurns, HoldBackAFiberThatYieldsOnlyWhileItIsAway) {
    inDrivenTime([&] {
        const Fiber<void> evader = spawn(small, [&] {
            for (;;) {
                work(10us, smallDone);
                runIn(SchedulingGroup{"1000 shares", 1000}, maybeYield);
            }
        });
        competeFor(100ms);
        EXPECT_NEAR(smallShare(), 0.25, 0.003);
    });
}

TEST_F(GroupTurns, AreNotTakenInsideANoSwitchGuard) {
    inDrivenTime([&] {
        const Fiber<void> rival = spawn(large, [&] { workForEver(largeDone); });
        const NoSwitchGuard guard;
        for (int i = 0; i < 3; ++i) runIn(tiny, [&] { work(1ms, smallDone); });
        EXPECT_EQ(largeDone, 0ns);
    });
}

TEST_F(GroupTurns, FollowAChangeOfShares) {
    const SchedulingGroup changed{"changed", 300};
    const AtExit restore{[&] { changed.setShares(300); }};
    inDrivenTime([&] {
        const Fiber<void> other = spawn(changed, [&] { workForEver(smallDone); });
        competeFor(10ms);
        changed.setShares(33);
        smallDone = largeDone = {};
        competeFor(100ms);
        EXPECT_NEAR(smallShare(), 0.1, 0.003);
    });
}

TEST_F(GroupTurns, AreNotOwedForTheTimeBeforeAGroupHadWork) {
    inDrivenTime([&] {
        Duration alone{};
        work(500ms, alone);
        const Fiber<void> late = spawn(small, [&] { workForEver(smallDone); });
        yield();
        EXPECT_LE(smallDone, 100us);
    });
}

TEST_F(GroupTurns, KeepTheOrderOfOneGroup) {
    inDrivenTime([&] {
        const Fiber<void> rival = spawn(large, [&] { workForEver(largeDone); });
        std::string order;
        Scope scope{small};
        for (const char name : {'a', 'b', 'c'}) {
            scope.spawn([&, name] {
                for (int i = 0; i < 3; ++i) {
                    order += name;
                    work(50us, smallDone);
                    yield();
                }
            });
        }
        scope.join().value();
        EXPECT_EQ(order, "abcabcabc");
    });
}

TEST_F(GroupTurns, EndAtAStopThoughSlowAlarmsAreAlwaysDue) {
    Reactor reactor{withDrivenCounter()};
    std::deque<Alarm> alarms;
    for (const SchedulingGroup group : {small, small, small, large, large}) {
        alarms.emplace_back(group, [&, number = alarms.size()] {
            work(25us, smallDone);
            alarms[number].arm(0s);
        });
    }
    reactor.run([&] {
        for (Alarm& alarm : alarms) alarm.arm(0s);
        competeFor(1ms);
    });
    EXPECT_TRUE(std::ranges::all_of(alarms, &Alarm::armed));
}

TEST_F(GroupTurns, LetTheHolderOfAMutexFinishInTheWaitersGroup) {
    inDrivenTime([&] {
        const SchedulingGroup requests = currentGroup();
        const Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
        Mutex mutex;
        Event held;
        const Fiber<void> holder = spawn(tiny, [&] {
            runIn(requests, [&] {
                const std::lock_guard lock{mutex};
                held.set();
                for (int i = 0; i < 20; ++i) {
                    work(5us, smallDone);
                    maybeYield();
                }
            });
        });
        held.wait().value();
        const std::lock_guard lock{mutex};
        EXPECT_LT(largeDone, 1ms); // in its own group, the holder would have needed 30 ms
    });
}

} // namespace
} // namespace pinwheel::test
