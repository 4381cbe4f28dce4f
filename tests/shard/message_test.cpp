#include <support/shards.hpp>

#include <atomic>
#include <random>

namespace pinwheel::test {
namespace {

TEST(SubmitTo, GivesResultsAndExceptionsOfAnySize) {
    onShards(2, [] {
        EXPECT_EQ(submitTo(1, thisShard), 1U);
        EXPECT_EQ(submitTo(0, thisShard), 0U);
        EXPECT_EQ(submitTo(1, [text = std::string(100, 'x')] { return text + "y"; }).size(), 101U);
        const auto waitsAndAllocates = [] {
            sleepFor(1ms);
            return std::make_unique<int>(3);
        };
        EXPECT_EQ(*submitTo(1, waitsAndAllocates), 3);
        EXPECT_EQ(messageOf([] { submitTo(1, []() -> int { throw std::runtime_error{"there"}; }); }), "there");
        EXPECT_THAT(messageOf<std::out_of_range>([] { submitTo(2, yield); }), HasSubstr("no shard 2"));
        EXPECT_THAT(invokeOnAll(thisShard), ElementsAre(0, 1));
    });
}

TEST(SubmitTo, ADeadlineCancelsTheCallAndWaitsForIt) {
    onShards(2, [] {
        int local = 0;
        const auto slow = [&] {
            const AtExit cleanUp{[&] {
                sleepFor(5ms);
                local = 1;
            }};
            waitForEver();
        };
        EXPECT_EQ(errorOf(submitTo(1, slow, 1ms)), std::errc::timed_out);
        EXPECT_EQ(local, 1);
        const auto outlastsItsDeadline = [] {
            computeFor(5ms);
            return 9;
        };
        EXPECT_EQ(submitTo(1, outlastsItsDeadline, 1ms), 9);
    });
}

TEST(SubmitTo, CancellationFollowsAChainOfCalls) {
    onShards(3, [] {
        std::atomic<int> stage = 0;
        Fiber<void> caller = spawn([&] {
            submitTo(1, [&] {
                submitTo(2, [&] {
                    const AtExit note{[&] { stage = 2; }};
                    stage = 1;
                    waitForEver();
                });
            });
        });
        waitUntil([&] { return stage == 1; });
        caller.cancel();
        EXPECT_EQ(codeOf([&] { caller.join(); }), std::errc::operation_canceled);
        EXPECT_EQ(stage, 2);
    });
}

TEST(SubmitTo, EachCallThatRacesItsDeadlineIsReportedAsItEnded) {
    Runtime{unpinned(2, 2)}.run([] {
        int ran = 0;
        int reported = 0;
        std::vector<Fiber<void>> callers(8);
        for (auto& caller : callers) {
            caller = spawn([&] {
                for (int i = 0; i < scaled(4000); ++i) {
                    const auto yieldAndCount = [&] {
                        yield();
                        ++ran;
                    };
                    const Result<void> called = submitTo(1, yieldAndCount, 1us * (i % 40));
                    if (called) ++reported;
                }
            });
        }
        for (auto& caller : callers) caller.join();
        EXPECT_EQ(ran, reported);
    });
}

TEST(SubmitTo, ThrowsWhenTheOtherShardIsAtItsFiberLimit) {
    Runtime{{.shards = 2, .pin = false, .reactor = {.maxFibers = 2}}}.run([] {
        const Sharded<int> stillEnds;
        EXPECT_TRUE(postTo(1, [] {
            spawn(waitForEver).detach();
            spawn(waitForEver).detach();
        }));
        EXPECT_EQ(codeOf([] { submitTo(1, yield); }), Error::TooManyFibers);
    });
}

TEST(Mailbox, PostsAndCallsStartInTheOrderSent) {
    Runtime{unpinned(2, 4)}.run([] {
        std::vector<int> started;
        std::vector<Fiber<void>> senders;
        std::vector<int> sent;
        for (int i = 0; i < 300; ++i) {
            senders.push_back(spawn([&, i] {
                sent.push_back(i);
                if (i % 3 == 0) {
                    EXPECT_TRUE(postTo(1, [&started, i] { started.push_back(i); }));
                } else {
                    submitTo(1, [&started, i] {
                        started.push_back(i);
                        if (i % 2 == 0) yield();
                    });
                }
            }));
        }
        for (auto& sender : senders) sender.join();
        EXPECT_EQ(submitTo(1, [&] { return started; }), sent);
    });
}

TEST(Mailbox, AFullRingRefusesOrTimesOutAndLosesNothing) {
    Runtime{unpinned(2, 2)}.run([] {
        std::atomic<int> stage = 0;
        EXPECT_TRUE(postTo(1, [&] {
            stage = 1;
            waitUntil([&] { return stage == 2; });
        }));
        waitUntil([&] { return stage == 1; });
        EXPECT_EQ(tryPostTo(1, [] {}), true);
        EXPECT_EQ(tryPostTo(1, [] {}), true);

        int got = 0;
        auto owner = [&got, value = std::make_unique<int>(4)] { got = *value; };
        EXPECT_EQ(tryPostTo(1, std::move(owner)), false);
        EXPECT_EQ(errorOf(postTo(1, [&got, text = std::string(99, 'x')] { got = -1; }, 1ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(submitTo(1, [&] { got = -1; }, 1ms)), std::errc::timed_out);
        stage = 2;
        EXPECT_EQ(submitTo(1, [&] { return got; }), 0);
        EXPECT_TRUE(postTo(1, std::move(owner))); // NOLINT(bugprone-use-after-move): the refusal left it whole
        EXPECT_EQ(submitTo(1, [&] { return got; }), 4);
    });
}

TEST(Mailbox, ACallMayWaitForALaterMessage) {
    Runtime{unpinned(2, 2)}.run([] {
        std::vector<FiberHandle> waiting;
        std::vector<Fiber<bool>> callers(50);
        for (auto& caller : callers) {
            caller = spawn([&] {
                return submitTo(1, [&] {
                    waiting.push_back(currentFiber());
                    return suspendCurrentFiber().has_value();
                });
            });
        }
        yield();
        EXPECT_TRUE(postTo(1, [&] { std::ranges::for_each(waiting, resumeFiber); }));
        for (auto& caller : callers) EXPECT_TRUE(caller.join());
    });
}

TEST(Mailbox, NoWakeUpIsLostInAMillionCalls) {
    // No spinning and no timers, so only the eventfd can end a sleep, and a lost wake-up is a hang.
    const bool pin = planPlacement(Topology::detect(), {}).shards.size() >= 2;
    Runtime{{.shards = 2, .pin = pin, .reactor = {.spinBeforeSleep = 0ns}}}.run([] {
        std::minstd_rand random;
        for (int i = 0; i < scaled(1'000'000); ++i) {
            // Most gaps are short, since the race is with the other shard's way into its sleep.
            computeFor(Duration{random() % (i % 16 == 0 ? 50'000 : 1'000)});
            ASSERT_EQ(submitTo(1, [i] { return i; }), i);
        }
    });
}

int callOnwards(int depth, unsigned step) {
    if (depth == 0) return 0;
    return 1 +
           submitTo((thisShard() + step) % shardCount(), [=] { return callOnwards(depth - 1, shardCount() - step); });
}

TEST(Mailbox, NestedCallsThroughFullRingsAllFinish) {
    const auto hops = Runtime{unpinned(8, 2)}.run([] {
        return invokeOnAll([] {
            int total = 0;
            std::vector<Fiber<void>> callers;
            for (unsigned caller = 0; caller < 40; ++caller) {
                callers.push_back(spawn([&total, caller] {
                    for (int i = 0; i < scaled(100); ++i) total += callOnwards(4, caller % 8);
                }));
            }
            for (auto& caller : callers) caller.join();
            return total;
        });
    });
    EXPECT_EQ(hops, std::vector<int>(8, 40 * scaled(100) * 4));
}

TEST(Mailbox, AFloodLeavesTimersAndOtherPeersServed) {
    onShards(3, [] {
        std::atomic<int> received = 0;
        {
            const Fiber<void> flood = spawn([&] {
                submitTo(2, [&] {
                    const auto slowWork = [&] {
                        computeFor(20us);
                        ++received;
                    };
                    Result<void> posted;
                    while (posted) posted = postTo(1, slowWork);
                });
            });
            waitUntil([&] { return received > 100; });
            const auto waitsBriefly = [] {
                sleepFor(1ms);
                return 1;
            };
            for (int i = 0; i < 10; ++i) EXPECT_EQ(submitTo(1, waitsBriefly), 1);
        }
        submitTo(2, [] { submitTo(1, yield); }); // behind the last of the flood
    });
}

TEST(Mailbox, TheHandleOfAnEndedCallIsStale) {
    onShards(1, [] {
        FiberHandle first;
        const Fiber<void> caller = spawn([&] { submitTo(0, [&] { first = currentFiber(); }); });
        EXPECT_FALSE(spawn([&] { return submitTo(0, [&] { return first.alive(); }); }).join());
    });
}

TEST(Mailbox, APostMustNotWait) {
    const auto waitInAPost = [] {
        postTo(1, yield).value();
        waitForEver();
    };
    EXPECT_DEATH(onShards(2, waitInAPost), "yield may wait.*in posted function.*on thread \"pinwheel-1\"");
}

} // namespace
} // namespace pinwheel::test
