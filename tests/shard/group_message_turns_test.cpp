// Calls and posts get their scheduling group's share, and hold up no other group.

#include <support/groups.hpp>

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

struct GroupMessageTurns : WithGroups {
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
};

TEST_F(GroupMessageTurns, GetTheirGroupsShareBesideAFiber) {
    for (const int count : {1, 64}) {
        smallDone = largeDone = {};
        onDrivenShards(1, [&] {
            const Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
            Scope callers{small};
            addCallers(callers, count, smallDone);
            waitForWork(50ms);
            EXPECT_NEAR(smallShare(), 0.25, 0.005) << count;
        });
    }
}

TEST_F(GroupMessageTurns, GetTheirGroupsShareBesideOtherCalls) {
    onDrivenShards(1, [&] {
        Scope many{small};
        addCallers(many, 100, smallDone);
        Scope few{large};
        addCallers(few, 10, largeDone);
        waitForWork(50ms);
        EXPECT_NEAR(smallShare(), 0.25, 0.005);
    });
}

TEST_F(GroupMessageTurns, AFloodOfPostsGetsItsShareAndHoldsUpNoOtherGroup) {
    onDrivenShards(1, [&] {
        const Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
        const Fiber<void> flood = spawn(small, [&] {
            for (;;) postTo(0, [&] { work(5us, smallDone); }).value();
        });
        waitForWork(50ms);
        EXPECT_NEAR(smallShare(), 0.25, 0.005);

        for (int i = 0; i < 100; ++i) {
            const Duration before = smallDone + largeDone;
            submitTo(0, [] {});
            EXPECT_LE(smallDone + largeDone - before, 100us);
        }
    });
}

TEST_F(GroupMessageTurns, AFullRingOfOneGroupLeavesRoomForTheOthers) {
    onDrivenShards(1, [&] {
        const NoSwitchGuard guard;
        runIn(small, [] {
            for (int i = 0; i < 16; ++i) EXPECT_EQ(tryPostTo(0, [] {}), true);
            EXPECT_EQ(tryPostTo(0, [] {}), false);
        });
        EXPECT_EQ(tryPostTo(0, [] {}), true);
    });
}

TEST_F(GroupMessageTurns, InterruptAComputationAtItsNextMaybeYield) {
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

TEST_F(GroupMessageTurns, APostThatCameInTimeIsNoTimeoutThoughItsGroupIsInDebt) {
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

TEST_F(GroupMessageTurns, APostOfAnotherGroupThatCameInTimeIsNoTimeout) {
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

TEST_F(GroupMessageTurns, AFloodHoldsUpNoDeadlineOfAnotherGroupAndGainsNothingFromThem) {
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
        EXPECT_NEAR(smallShare(), 0.25, 0.005);
    });
}

} // namespace
} // namespace pinwheel::test
