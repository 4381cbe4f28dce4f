// How one reactor divides its time among scheduling groups, and accounts for it.

#include <support/driven_time.hpp>

#include <pinwheel/core/detail/host.hpp>

#include <sys/eventfd.h>

#include <deque>
#include <thread>

namespace pinwheel::test {
namespace {

struct GroupTurns : testing::Test {
    /// Works in the large group until `length` of work has been done in all.
    void competeFor(Duration length) {
        const Duration end = smallDone + largeDone + length;
        spawn(large, [&] {
            while (smallDone + largeDone < end) {
                work(5us, largeDone);
                maybeYield();
            }
        }).join();
    }

    [[nodiscard]] double smallShare() const { return shareOf(smallDone, largeDone); }

    const SchedulingGroup small{"100 shares", 100};
    const SchedulingGroup large{"300 shares", 300};
    const SchedulingGroup tiny{"1 share", 1};
    Duration smallDone{};
    Duration largeDone{};
};

void inDrivenTime(const std::function<void()>& body, const Config& config = {}) {
    inFiber(body, withDrivenCounter(config));
}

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

/// Runs 100 workers in another group. `event` is called in the middle of their work, and must lead to the end of
/// `wait`. Gives how much more work they do until then.
Duration workAfterEvent(const std::function<void()>& event, const std::function<void()>& wait) {
    Duration done{};
    Duration doneAtEvent{};
    Scope workers{SchedulingGroup{"1000 shares", 1000}};
    for (int i = 0; i < 100; ++i) {
        workers.spawn([&] {
            for (;;) {
                work(5us, done);
                if (done == 9005us) {
                    doneAtEvent = done;
                    event();
                }
                maybeYield();
            }
        });
    }
    wait();
    return done - doneAtEvent;
}

TEST(MaybeYield, GivesWayAtOnceToATimerOfAnotherGroup) {
    ManualClock clock;
    inDrivenTime([&] { EXPECT_EQ(workAfterEvent([&] { clock.advance(1s); }, [] { sleepFor(1s); }), 0ns); },
                 {.idlerInterval = 1h, .clock = &clock});
}

TEST(MaybeYield, GivesWayAtOnceToAFiberThatItHasWoken) {
    inDrivenTime([] {
        Event event;
        EXPECT_EQ(workAfterEvent([&] { event.set(); }, [&] { event.wait().value(); }), 0ns);
    });
}

TEST(MaybeYield, GivesWayAtOnceToWorkFromAnotherThread) {
    inDrivenTime([] {
        Event event;
        const auto post = [&, handle = theReactor().handle()] { handle.oneshot([&] { event.set(); }).value(); };
        EXPECT_EQ(workAfterEvent([&] { const std::jthread poster{post}; }, [&] { event.wait().value(); }), 0ns);
    });
}

TEST(MaybeYield, GivesWayToInputWithinOneShortTurn) {
    inDrivenTime(
        [] {
            const detail::Descriptor input{eventfd(0, EFD_NONBLOCK)};
            Source source = registerSource(input.get()).value();
            const Duration late =
                workAfterEvent([&] { eventfd_write(input.get(), 1); }, [&] { source.waitReadable().value(); });
            EXPECT_LE(late, 35us);
        },
        {.idlerInterval = 1h});
}

TEST(MaybeYield, KeepsItsLongTurnWhileOtherGroupsHaveNothingHere) {
    inDrivenTime([] {
        spawn(SchedulingGroup{"been and gone", 100}, [] {}).join();
        Duration done{};
        std::optional<Duration> doneWhenOtherRan;
        const Fiber<void> other = spawn([&] { doneWhenOtherRan = done; });
        while (!doneWhenOtherRan) {
            work(5us, done);
            maybeYield();
        }
        EXPECT_EQ(doneWhenOtherRan, 250us);
    });
}

/// Puts the tiny group deep in debt to a worker in the large one, which the result runs.
struct DebtOfTinyGroup : GroupTurns {
    [[nodiscard]] Fiber<void> runUpDebt() {
        Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
        spawn(tiny, [&] { work(1ms, smallDone); }).join();
        return worker;
    }
};

TEST_F(DebtOfTinyGroup, DefersItsAlarmWhichCanStillBeCancelledOrDestroyed) {
    ManualClock clock;
    inDrivenTime(
        [&] {
            const Fiber<void> worker = runUpDebt();
            std::string fired;
            Alarm kept{tiny, [&] { fired += 'k'; }};
            Alarm cancelled{tiny, [&] { fired += 'c'; }};
            Alarm moved{tiny, [&] { fired += 'm'; }};
            auto destroyed = std::make_unique<Alarm>(tiny, [&] { fired += 'd'; });
            for (Alarm* alarm : {&cancelled, &moved, destroyed.get(), &kept}) alarm->arm(0s);
            competeFor(1ms);
            EXPECT_TRUE(fired.empty() && kept.armed());

            cancelled.cancel();
            moved.arm(1h);
            destroyed.reset();
            competeFor(400ms);
            EXPECT_EQ(fired, "k");
            EXPECT_TRUE(!kept.armed() && !cancelled.armed() && moved.armed());
        },
        {.clock = &clock});
}

TEST_F(DebtOfTinyGroup, MakesNoTimeoutOfItsOwnWorkThatCameInTime) {
    ManualClock clock;
    const auto post = [](auto function) {
        detail::sharedInbox()->postInGroup(detail::Inbox::Accepts::Work, function).value();
    };
    const auto waitForEach = [&] {
        Event byAlarm;
        Alarm alarm{[&] { byAlarm.set(); }};
        alarm.arm(1ms);
        work(100us, smallDone);
        oneshot(large, [&] { clock.advance(1s); });
        EXPECT_TRUE(byAlarm.wait(2ms));

        Event byPost;
        for (int i = 0; i < 1000; ++i) post([&] { work(100ns, smallDone); });
        post([&] { byPost.set(); });
        EXPECT_TRUE(withTimeout(0s, [&] { return byPost.wait(); }));
    };
    inDrivenTime(
        [&] {
            const Fiber<void> worker = runUpDebt();
            spawn(tiny, waitForEach).join();
        },
        {.clock = &clock});
}

TEST_F(DebtOfTinyGroup, IsPaidBackSoonerOnceItHasMoreShares) {
    const AtExit restore{[&] { tiny.setShares(1); }};
    inDrivenTime([&] {
        const Fiber<void> worker = runUpDebt();
        Fiber<void> queued = spawn(tiny, [] {});
        competeFor(1ms);
        tiny.setShares(300);
        queued.join();
        EXPECT_LT(largeDone, 3ms); // with one share, 300 ms
    });
}

TEST_F(DebtOfTinyGroup, IsForgivenAtAStop) {
    bool cleanedUp = false;
    Duration waited{};
    const auto workUntilCleanedUp = [&] {
        const CancelShield shield;
        while (!cleanedUp) {
            work(5us, waited);
            maybeYield();
        }
    };
    const auto cleanUp = [&] {
        const CancelShield shield;
        for (int i = 0; i < 100; ++i) {
            work(10us, smallDone);
            yield();
        }
        cleanedUp = true;
    };
    inDrivenTime([&] {
        spawn(tiny, [&] {
            const AtExit atStop{cleanUp};
            waitForEver();
        }).detach();
        spawn(large, [&] {
            const AtExit atStop{workUntilCleanedUp};
            waitForEver();
        }).detach();
        runUpDebt().detach();
    });
    EXPECT_LT(waited, 2ms);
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

/// Takes 7 us for each poll, and never finds anything.
struct SlowIdler final : WaitableIdler {
    explicit SlowIdler(Duration& itsDone) : done{itsDone} {}
    [[nodiscard]] int fd() const override { return wakeUp.get(); }
    Poll poll() override {
        work(7us, done);
        return Poll::Idle;
    }

    Duration& done;
    detail::Descriptor wakeUp{eventfd(0, EFD_NONBLOCK)};
};

TEST_F(GroupTurns, AreAccountedExactlyAndPollingIsInNoGroup) {
    Duration polled{};
    SlowIdler idler{polled};
    inDrivenTime([&] {
        theReactor().registerIdler(idler);
        theReactor().registerIdleCallback([&](Duration) {
            work(3us, polled);
            return false;
        });
        const Fiber<void> other = spawn(small, [&] { workForEver(smallDone); });
        competeFor(10ms);
        runIn(small, [&] { work(1ms, smallDone); });

        const auto near = [](Duration exact) { return testing::AllOf(testing::Ge(exact), testing::Le(exact + 1ns)); };
        EXPECT_THAT(theReactor().groupStats(small).busy, near(smallDone));
        EXPECT_THAT(theReactor().groupStats(large).busy, near(largeDone));
        EXPECT_EQ(theReactor().groupStats(currentGroup()).busy, 0ns);
        EXPECT_GT(polled, 1ms);
        EXPECT_EQ(theReactor().reactorStats().busyCycles,
                  static_cast<Cycles>((smallDone + largeDone + polled).count()));
        EXPECT_NEAR(smallShare(), (2.5 + 1) / 11, 0.03);
    });
}

TEST_F(GroupTurns, RecordHowLongWorkWaited) {
    inDrivenTime([&] {
        const SchedulingGroupStats before = theReactor().groupStats(small);
        for (int i = 0; i < 10; ++i) {
            Fiber<void> queued = spawn(small, [] {});
            work(i == 0 ? 3ms : 100us, largeDone);
            queued.join();
        }
        const RunQueueDelay delay = (theReactor().groupStats(small) - before).delay;
        EXPECT_EQ(delay.count(), 10U);
        EXPECT_EQ(delay.counts[7], 9U); // from 64 us to 128
        EXPECT_EQ(delay.counts[12], 1U);
        EXPECT_NEAR(static_cast<double>(delay.sumNanoseconds), 3'900'000, 10);
    });
}

TEST_F(GroupTurns, RecordTheWaitOfATimerThatALongStepHeldUp) {
    work(1s, smallDone); // so that the queue starts out quiet, and each wait is timed
    ManualClock clock;
    inDrivenTime(
        [&] {
            const Fiber<void> hog = spawn(large, [&] {
                work(5ms, largeDone);
                clock.advance(5ms);
            });
            sleepFor(1ms);
            EXPECT_EQ(theReactor().groupStats(currentGroup()).delay.counts[13], 1U); // from 4.1 ms to 8.2
        },
        {.clock = &clock});
}

TEST_F(GroupTurns, RecordTheWaitsOfACrowdedQueueFromASample) {
    inDrivenTime([&] {
        Scope crowd{small};
        for (int i = 0; i < 100; ++i) {
            crowd.spawn([&] {
                for (int turn = 0; turn < 1000; ++turn) {
                    work(1us, smallDone);
                    yield();
                }
            });
        }
        crowd.join().value();
        const RunQueueDelay delay = theReactor().groupStats(small).delay;
        EXPECT_NEAR(static_cast<double>(delay.count()), 100'100, 200);
        EXPECT_NEAR(static_cast<double>(delay.counts[7]), 100'000, 200);
    });
}

TEST_F(GroupTurns, ShowInTheMiddleOfALongComputation) {
    Reactor reactor;
    reactor.run([&] {
        runIn(small, [&] {
            std::jthread{[&] {
                const SchedulingGroupStats before = reactor.groupStats(small);
                std::this_thread::sleep_for(20ms);
                const SchedulingGroupStats window = reactor.groupStats(small) - before;
                EXPECT_GE(window.total, 19ms);
                EXPECT_NEAR(window.busyRatio(), 1, 1e-6);
            }};
        });
    });
}

TEST_F(GroupTurns, NeverGoBackNorAddUpToMoreThanTheBusyTime) {
    inFiber([&] {
        Scope workers;
        for (const SchedulingGroup group : {small, large}) {
            workers.spawn(group, [] {
                for (;;) {
                    yield();
                    sleepFor(1us);
                }
            });
        }
        offload([liveStats = detail::sharedLiveStats()] {
            detail::FullSnapshot last = liveStats->fullSnapshot();
            for (int i = 0; i < scaled(20'000); ++i) {
                const detail::FullSnapshot next = liveStats->fullSnapshot();
                Duration gained{};
                for (std::size_t group = 0; group < next.groups.size(); ++group) {
                    ASSERT_GE(next.groups[group].busy, last.groups[group].busy);
                    gained += next.groups[group].busy - last.groups[group].busy;
                }
                const ReactorStats window = next.reactor - last.reactor;
                constexpr double rounding = 5;
                ASSERT_LE(static_cast<double>(gained.count()), 1e9 * window.seconds(window.busyCycles) + rounding);
                last = next;
            }
        });
    });
}

} // namespace
} // namespace pinwheel::test
