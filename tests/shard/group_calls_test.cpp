// Calls and posts carry their scheduling group to other shards, keep their order in it, and are never lost.

#include <support/groups.hpp>

#include <atomic>

namespace pinwheel::test {
namespace {

std::string nameOfGroup() { return std::string{currentGroup().name()}; }

using GroupCalls = WithGroups;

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

TEST_F(GroupCalls, ShardedStateEndsBesideAFloodWithNoLongWaitForEachIdleGroup) {
    constexpr int idleGroups = 20;
    for (int i = 0; i < idleGroups; ++i) (void)SchedulingGroup{"idle " + std::to_string(i), 100};
    onDrivenShards(1, [&] {
        const Fiber<void> flood = spawn(small, [&] {
            for (;;) postTo(0, [&] { work(5us, smallDone); }).value();
        });
        std::optional<Sharded<int>> state{std::in_place};
        waitUntil([&] { return smallDone > 1ms; });
        smallDone = {};
        state.reset();
        EXPECT_LT(smallDone, detail::groupCount() * 60us);
    });
}

struct Page {
    int& livePages;
    ~Page() { --livePages; }
};

TEST_F(GroupCalls, ShardedStateOutlastsTheDropsOfOtherGroupsThatWaitForRoom) {
    struct Pool {
        ~Pool() { EXPECT_EQ(livePages, 0); }

        std::vector<ForeignPtr<Page>> makeManyRingsOfPages() {
            std::vector<ForeignPtr<Page>> pages(200);
            for (ForeignPtr<Page>& page : pages) page = makeForeign<Page>(livePages);
            livePages = 200;
            return pages;
        }

        int livePages = 0;
    };
    Runtime{unpinned(3, 16)}.run([&] {
        const Sharded<Pool> pools;
        auto first = pools.invokeOn(1, &Pool::makeManyRingsOfPages);
        auto second = pools.invokeOn(2, &Pool::makeManyRingsOfPages);
        const NoSwitchGuard guard;
        runIn(tiny, [&] { first.clear(); });
        runIn(large, [&] { second.clear(); });
    });
}

TEST_F(GroupCalls, ShardedStateEndsThoughAnotherGroupAlwaysHasDropsWaiting) {
    int livePages = 0; // on shard 1
    const auto topUp = [&] {
        std::vector<ForeignPtr<Page>> pages;
        for (; livePages < 1000; ++livePages) pages.push_back(makeForeign<Page>(livePages));
        return pages;
    };
    Runtime{unpinned(2, 16)}.run([&] {
        const Fiber<void> dropper = spawn([&] {
            for (;;) {
                auto pages = submitTo(1, topUp);
                runIn(small, [&] { pages.clear(); });
            }
        });
        for (int i = 0; i < 5; ++i) const Sharded<int> state;
        EXPECT_TRUE(dropper.handle().alive());
    });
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

} // namespace
} // namespace pinwheel::test
