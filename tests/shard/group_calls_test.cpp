// Scheduling groups across shards.

#include <support/driven_time.hpp>
#include <support/shards.hpp>

#include <atomic>
#include <latch>
#include <thread>

namespace pinwheel::test {
namespace {

std::string nameOfGroup() { return std::string{currentGroup().name()}; }

struct GroupCalls : testing::Test {
    /// Runs `body` on shard 0. A shard that posts to itself makes the run the same each time.
    static void onDrivenShards(unsigned shards, const std::function<void()>& body) {
        RuntimeOptions options = unpinned(shards, 16);
        options.reactor = withDrivenCounter();
        Runtime{options}.run(body);
    }

    /// Keeps calls of 5 us under way to the caller's own shard.
    static void addCallers(Scope& scope, int count, Duration& done) {
        for (int i = 0; i < count; ++i) {
            scope.spawn([&] {
                for (;;) submitTo(thisShard(), [&] { work(5us, done); });
            });
        }
    }

    void waitForWork(Duration length) const {
        while (smallDone + largeDone < length) sleepFor(1ms);
    }

    const SchedulingGroup small{"100 shares", 100};
    const SchedulingGroup large{"300 shares", 300};
    const SchedulingGroup tiny{"1 share", 1};
    Duration smallDone{};
    Duration largeDone{};
};

TEST_F(GroupCalls, CarryTheGroupToOtherShards) {
    Runtime runtime{unpinned(3)};
    runtime.run([&] {
        runIn(small, [&] {
            EXPECT_EQ(submitTo(1, nameOfGroup), "100 shares");
            EXPECT_EQ(submitTo(1, [] { return submitTo(2, [] { return spawn(nameOfGroup).join(); }); }), "100 shares");
            EXPECT_THAT(invokeOnAll(nameOfGroup), testing::Each("100 shares"));

            std::array<std::string, 4> seen;
            postTo(1, [&] { seen[0] = nameOfGroup(); }).value();
            tryPostTo(1, [&] { seen[1] = nameOfGroup(); }).value();
            const Sharded<std::string> strings;
            strings.postTo(1, [&](std::string&) { seen[2] = nameOfGroup(); }).value();
            strings.invokeOn(1, [&](std::string&) { seen[3] = nameOfGroup(); });
            EXPECT_THAT(seen, testing::Each("100 shares"));
        });
        EXPECT_EQ(submitTo(1, nameOfGroup), "main");
    });
}

TEST_F(GroupCalls, CarryTheGroupFromOutsideTheRuntime) {
    Runtime runtime{unpinned(2)};
    runIn(small, [&] {
        std::string posted;
        runtime.postTo(1, [&] { posted = nameOfGroup(); }).value();
        EXPECT_EQ(runtime.submitTo(1, nameOfGroup), "100 shares");
        EXPECT_EQ(runtime.submitAsync(1, nameOfGroup).get(), "100 shares");
        EXPECT_EQ(posted, "100 shares");
    });
    EXPECT_EQ(runtime.submitTo(1, nameOfGroup), "main");
}

TEST_F(GroupCalls, DestroyAForeignObjectInTheGroupThatLetsItGo) {
    struct Noted {
        std::string& seen;
        ~Noted() { seen = nameOfGroup(); }
    };
    onShards(2, [&] {
        std::string seen;
        ForeignPtr<Noted> foreign = submitTo(1, [&] { return makeForeign<Noted>(seen); });
        runIn(small, [&] {
            foreign = {};
            submitTo(1, [] {});
        });
        EXPECT_EQ(seen, "100 shares");
    });
}

TEST_F(GroupCalls, LeaveNothingOfOneGroupToTheNextCall) {
    onShards(2, [&] {
        Scope callers;
        for (const SchedulingGroup group : {small, large, currentGroup(), small, large}) {
            callers.spawn(group, [&, group] {
                for (int i = 0; i < scaled(2000); ++i) {
                    const auto visitAndTell = [&] {
                        const SchedulingGroup atStart = currentGroup();
                        if (i % 3 == 0) runIn(large, yield);
                        return atStart == group && currentGroup() == group;
                    };
                    ASSERT_TRUE(submitTo(1, visitAndTell));
                }
            });
        }
        callers.join().value();
    });
}

TEST_F(GroupCalls, GetTheirGroupsShareBesideAFiber) {
    for (const int count : {1, 64}) {
        smallDone = largeDone = {};
        onDrivenShards(1, [&] {
            const Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
            Scope callers{small};
            addCallers(callers, count, smallDone);
            waitForWork(50ms);
            EXPECT_NEAR(shareOf(smallDone, largeDone), 0.25, 0.005) << count;
        });
    }
}

TEST_F(GroupCalls, GetTheirGroupsShareBesideOtherCalls) {
    onDrivenShards(1, [&] {
        Scope many{small};
        addCallers(many, 100, smallDone);
        Scope few{large};
        addCallers(few, 10, largeDone);
        waitForWork(50ms);
        EXPECT_NEAR(shareOf(smallDone, largeDone), 0.25, 0.005);
    });
}

TEST_F(GroupCalls, AFloodOfPostsGetsItsShareAndHoldsUpNoOtherGroup) {
    onDrivenShards(1, [&] {
        const Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
        const Fiber<void> flood = spawn(small, [&] {
            for (;;) postTo(0, [&] { work(5us, smallDone); }).value();
        });
        waitForWork(50ms);
        EXPECT_NEAR(shareOf(smallDone, largeDone), 0.25, 0.005);

        for (int i = 0; i < 100; ++i) {
            const Duration before = smallDone + largeDone;
            submitTo(0, [] {});
            EXPECT_LE(smallDone + largeDone - before, 100us);
        }
    });
}

TEST_F(GroupCalls, AFullRingOfOneGroupLeavesRoomForTheOthers) {
    onDrivenShards(1, [&] {
        const NoSwitchGuard guard;
        runIn(small, [] {
            for (int i = 0; i < 16; ++i) EXPECT_EQ(tryPostTo(0, [] {}), true);
            EXPECT_EQ(tryPostTo(0, [] {}), false);
        });
        EXPECT_EQ(tryPostTo(0, [] {}), true);
    });
}

TEST_F(GroupCalls, InterruptAComputationAtItsNextMaybeYield) {
    onDrivenShards(2, [&] {
        std::atomic<int> stage = 0;
        Fiber<void> worker = spawn(large, [&] {
            submitTo(1, [&] {
                stage = 1;
                while (stage != 2) std::this_thread::yield();
                while (stage != 3) {
                    work(5us, largeDone);
                    maybeYield();
                }
            });
        });
        waitUntil([&] { return stage == 1; });
        postTo(1, [&] { stage = 3; }).value();
        stage = 2;
        worker.join();
        EXPECT_LE(largeDone, 10us);
    });
}

TEST_F(GroupCalls, StartInTheOrderSentWithinEachGroup) {
    static constexpr int count = scaled(20'000);
    Runtime{unpinned(4, 16)}.run([&] {
        const auto sendInOrder = [](unsigned shard) {
            int next = 0;
            for (int number = 0; number < count; ++number) {
                const auto check = [&next, number] {
                    EXPECT_EQ(next, number);
                    ++next;
                };
                if (number % 50 == 49) {
                    submitTo(shard, check);
                } else {
                    postTo(shard, check).value();
                }
            }
            EXPECT_EQ(submitTo(shard, [&] { return next; }), count);
        };
        invokeOnAll([&] {
            Scope senders;
            for (const SchedulingGroup group : {small, large, currentGroup()})
                senders.spawn(group, [&] { sendInOrder((thisShard() + 1) % 3); });
            senders.join().value();
        });
    });
}

TEST_F(GroupCalls, ACancelDoesNotOvertakeACallThatWaitsForItsTurn) {
    Runtime runtime{unpinned(2)};
    runtime.submitTo(1, [&] {
        spawn(large, [] {
            for (;;) maybeYield();
        }).detach();
    });
    const auto computeAndWait = [] {
        computeFor(100us);
        waitForEver();
    };
    runIn(small, [&] {
        for (int i = 0; i < 20; ++i) {
            EXPECT_EQ(errorOf(runtime.submitTo(1, computeAndWait, 0s)), std::errc::timed_out);
            EXPECT_EQ(errorOf(runtime.run([&] { return submitTo(1, computeAndWait, 0s); })), std::errc::timed_out);
        }
    });
}

TEST_F(GroupCalls, APostThatCameInTimeIsNoTimeoutThoughItsGroupIsInDebt) {
    onDrivenShards(1, [&] {
        const Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
        runIn(tiny, [&] {
            Event event;
            for (int i = 0; i < 10; ++i) tryPostTo(0, [&] { work(30us, smallDone); }).value();
            tryPostTo(0, [&] { event.set(); }).value();
            EXPECT_TRUE(event.wait(0s));
        });
    });
}

TEST_F(GroupCalls, APostOfAnotherGroupThatCameInTimeIsNoTimeout) {
    onDrivenShards(1, [&] {
        const Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
        Event event;
        {
            const NoSwitchGuard guard;
            runIn(small, [&] {
                for (int i = 0; i < 10; ++i) tryPostTo(0, [&] { work(3us, smallDone); }).value();
                tryPostTo(0, [&] { event.set(); }).value();
            });
        }
        EXPECT_TRUE(event.wait(0s));
    });
}

TEST_F(GroupCalls, AFloodHoldsUpNoDeadlineOfAnotherGroupAndGainsNothingFromThem) {
    onDrivenShards(1, [&] {
        const auto timeOutAgainAndAgain = [&] {
            Event never;
            for (int i = 0; i < 200; ++i) {
                const Duration before = smallDone + largeDone;
                EXPECT_FALSE(never.wait(0s));
                ASSERT_LE(smallDone + largeDone - before, 600us); // the ring holds 800
            }
        };
        const Fiber<void> flood = spawn(small, [&] {
            for (;;) postTo(0, [&] { work(50us, smallDone); }).value();
        });
        timeOutAgainAndAgain();

        smallDone = {};
        const Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
        timeOutAgainAndAgain();
        EXPECT_NEAR(shareOf(smallDone, largeDone), 0.25, 0.005);
    });
}

TEST_F(GroupCalls, ShardedStateOutlastsThePostsOfOtherGroups) {
    onDrivenShards(2, [&] {
        int ran = 0;
        {
            const Sharded<int> state;
            submitTo(1, [&] { spawn(large, [&] { workForEver(largeDone); }).detach(); });
            runIn(tiny, [&] {
                for (int i = 0; i < 10; ++i) {
                    state
                        .postTo(1,
                                [&](int&) {
                                    work(100us, smallDone);
                                    ++ran;
                                })
                        .value();
                }
            });
        }
        EXPECT_EQ(ran, 10);
    });
}

TEST_F(GroupCalls, PostsFromOutsideHaveALimitForEachGroup) {
    Runtime runtime{unpinned(1)};
    std::latch held{1};
    std::latch release{1};
    runtime
        .postTo(0,
                [&] {
                    held.count_down();
                    release.wait();
                })
        .value();
    held.wait();
    runIn(tiny, [&] {
        for (int i = 0; i < 1024; ++i) runtime.postTo(0, [] {}).value();
        EXPECT_EQ(errorOf(runtime.postTo(0, [] {}, 0s)), std::errc::timed_out);
    });
    EXPECT_TRUE(runtime.postTo(0, [] {}, 0s));
    release.count_down();
    runtime.stop();
}

TEST_F(GroupCalls, ABurstOfPostsFromOutsideHoldsUpNoOtherGroup) {
    RuntimeOptions options = unpinned(1);
    options.reactor = withDrivenCounter();
    Runtime runtime{options};
    std::latch held{1};
    std::latch release{1};
    runIn(small, [&] {
        const auto hold = [&] {
            held.count_down();
            release.wait();
        };
        runtime.postTo(0, hold).value();
        held.wait();
        for (int i = 0; i < 500; ++i) runtime.postTo(0, [&] { work(50us, smallDone); }).value();
    });
    std::future<Duration> doneBefore = runtime.submitAsync(0, [&] { return smallDone; });
    release.count_down();
    EXPECT_LT(doneBefore.get(), 500us);
    runtime.stop();
}

TEST_F(GroupCalls, AStopDoesNotOvertakeAPostFromOutside) {
    Runtime runtime{unpinned(1)};
    std::latch release{1};
    bool ticked = false;
    runtime.postTo(0, [&] { release.wait(); }).value();
    runIn(small, [&] { runtime.postTo(0, [&] { oneshot([&] { ticked = true; }); }).value(); });
    runtime.requestStop();
    release.count_down();
    runtime.wait();
    EXPECT_TRUE(ticked);
}

TEST_F(GroupCalls, AllRunBeforeAStopEnds) {
    std::atomic<int> sent = 0;
    std::atomic<int> ran = 0;
    {
        Runtime runtime{unpinned(4, 16)};
        const auto flood = [&] {
            const auto count = [&] {
                computeFor(1us);
                ++ran;
            };
            while (postTo((thisShard() + 1) % shardCount(), count)) ++sent;
        };
        runtime.run([&] {
            invokeOnAll([&] {
                for (const SchedulingGroup group : {tiny, small, large}) spawn(group, flood).detach();
            });
        });
        waitUntil([&] { return ran > 1000; });
    }
    EXPECT_GE(ran, sent);
    EXPECT_LE(ran, sent + 12); // each sender may be cancelled after its last post has gone
}

TEST_F(GroupCalls, LeaveAnIdleRuntimeAsleep) {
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

TEST_F(GroupCalls, ShowInTheUtilizationViewAndItsJson) {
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
