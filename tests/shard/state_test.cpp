#include <support/shards.hpp>

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

struct Census {
    std::atomic<int> built = 0;
    std::atomic<int> stopped = 0;
    std::atomic<int> destroyedAtHome = 0;
    unsigned failsOn = UINT_MAX;
};

struct Resident {
    explicit Resident(Census* given) : census{*given} {
        if (thisShard() == census.failsOn) throw std::runtime_error{"no room"};
        ++census.built;
    }
    ~Resident() { census.destroyedAtHome += onShard() && thisShard() == home ? 1 : 0; }
    void stop() const {
        sleepFor(home * 1ms);
        EXPECT_EQ(census.destroyedAtHome, 0);
        ++census.stopped;
    }

    Census& census;
    unsigned home = thisShard();
    long hits = 0;
};

TEST(Sharded, KeepsOneForEachShardAndEndsInPhases) {
    Census census;
    onShards(4, [&] {
        const Sharded<Resident> residents{&census};
        residents.local().hits = 100;
        residents.invokeOn(2, [](Resident& each) { each.hits = 10; });
        residents.invokeOnAll([](Resident& each) { ++each.hits; });
        EXPECT_TRUE(residents.postTo(3, [](Resident& each) { each.hits += 400; }));
        EXPECT_TRUE(residents.tryPostTo(3, [](Resident& each) { each.hits += 600; }).value());
        EXPECT_THAT(residents.invokeOn(std::array{3U, 2U}, &Resident::hits), ElementsAre(1001, 11));
        EXPECT_EQ(residents.mapReduce(&Resident::hits, 0L, std::plus{}), 1114);
    });
    EXPECT_EQ(census.stopped, 4);
    EXPECT_EQ(census.destroyedAtHome, 4);
}

TEST(Sharded, AFailedConstructorEndsTheOthersAtHome) {
    Census census{.failsOn = 2};
    onShards(4, [&] { EXPECT_EQ(messageOf([&] { const Sharded<Resident> residents{&census}; }), "no room"); });
    EXPECT_EQ(census.built, 3);
    EXPECT_EQ(census.destroyedAtHome, 3);
}

TEST(Sharded, DropsAPostThatComesAfterItsEnd) {
    struct Late {
        const Sharded<Late>* all = nullptr;
        ~Late() {
            if (thisShard() == 1) (void)all->postTo(1, [](Late&) { ADD_FAILURE() << "it ran"; });
        }
    };
    onShards(2, [] {
        const Sharded<Late> all;
        all.invokeOnAll([&](Late& each) { each.all = &all; });
    });
}

TEST(Sharded, SaysSoIfItIsDestroyedOffItsShards) {
    const auto destroyHere = [] {
        Runtime runtime{unpinned(1)};
        runtime.submitTo(0, [] { return std::make_unique<Sharded<int>>(); }).reset();
    };
    EXPECT_DEATH(destroyHere(), "is not a shard");
}

TEST(ForeignPtr, FreesAtHomeFromAShardAThreadOrAnotherRuntime) {
    Census census;
    ForeignPtr<Resident> survivor;
    {
        Runtime runtime{unpinned(2)};
        const auto make = [&] { return runtime.submitTo(1, [&] { return makeForeign<Resident>(&census); }); };
        EXPECT_EQ(make().homeShard(), 1U);
        runtime.submitTo(0, [&] { make().reset(); });
        runtime.submitTo(1, [&] { make().reset(); });
        Runtime{unpinned(2)}.submitTo(1, [&] { make().reset(); });
        survivor = make();
    }
    EXPECT_EQ(census.destroyedAtHome, 4);
    EXPECT_EQ(survivor->home, 1U);
}

TEST(Outside, ThreadsGetFuturesAndDeadlines) {
    Runtime runtime{unpinned(2)};
    EXPECT_EQ(*runtime.submitAsync(1, [] { return std::make_unique<unsigned>(thisShard()); }).get(), 1U);
    const std::shared_future<void> failing = runtime.submitAsync(0, [] { throw std::runtime_error{"no"}; });
    EXPECT_EQ(messageOf([&] { failing.get(); }), "no");
    EXPECT_EQ(errorOf(runtime.submitTo(1, waitForEver, 1ms)), std::errc::timed_out);
    inFiber(
        [&] { EXPECT_EQ(errorOf(withTimeout(1ms, [&] { runtime.submitTo(1, waitForEver); })), std::errc::timed_out); });

    const std::shared_future<void> pending = runtime.submitAsync(1, waitForEver);
    runtime.stop();
    EXPECT_EQ(codeOf([&] { pending.get(); }), std::errc::operation_canceled);
    EXPECT_EQ(codeOf([&] { runtime.submitAsync(0, [] {}).get(); }), Error::Stopped);
    EXPECT_EQ(errorOf(runtime.postTo(0, [] {})), Error::Stopped);
}

TEST(Outside, AThreadThatWaitsTakesNoCpu) {
    Runtime runtime{unpinned(1)};
    Promise<void> promise;
    const std::clock_t before = std::clock();
    runtime.run([&] {
        spawn([&] {
            sleepFor(500ms);
            promise.setValue();
        }).detach();
        sleepFor(250ms);
    });
    EXPECT_TRUE(promise.future().receive());
    EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 20);
}

TEST(Outside, PostsWaitForAStuckShardAndAllRunInOrder) {
    Runtime runtime{unpinned(1)};
    std::atomic<bool> released = false;
    EXPECT_TRUE(runtime.postTo(0, [&] { released.wait(false); }));
    int accepted = 0;
    int ran = 0;
    while (runtime.postTo(0, [&, number = accepted] { EXPECT_EQ(ran++, number); }, 20ms)) ++accepted;
    EXPECT_THAT(accepted, testing::AnyOf(1023, 1024));
    released = true;
    released.notify_one();
    runtime.stop();
    EXPECT_EQ(ran, accepted);
}

TEST(Backlog, LevelsOffWhenAllFloodOneSlowShard) {
    constexpr int shards = 8;
    constexpr int ring = 16;
    std::atomic<int> alive = 0;
    int most = 0;
    int ran = 0;
    Runtime{unpinned(shards, ring)}.run([&] {
        invokeOnAll([&] {
            for (int i = 0; i < 2000; ++i) {
                ++alive;
                EXPECT_TRUE(postTo(0, [&, ballast = std::string(4096, 'x')] {
                    most = std::max(most, alive--);
                    ++ran;
                    computeFor(10us);
                }));
            }
            submitTo(0, [] {});
        });
    });
    EXPECT_EQ(ran, shards * 2000);
    EXPECT_LE(most, shards * (ring + 1) + 1);
}

/// Starts a runtime, has every shard call every other, and stops it in one of several ways.
void liveAndStop(unsigned cycle) {
    std::atomic<long> started = 0;
    std::atomic<long> ended = 0;
    Runtime runtime{unpinned(4, 2)};
    // Shared, so that it outlives the handler: TSan cannot see the count that libstdc++ keeps in an exception.
    const std::shared_future<void> traffic = runtime.submitAsync(0, [&] {
        invokeOnAll([&] {
            for (;;) {
                invokeOnAll([&] {
                    const AtExit count{[&] { ++ended; }};
                    const long place = ++started;
                    if (place == cycle % 64 + 1) {
                        if (cycle % 2 == 0) {
                            shutdown();
                        } else {
                            runtime.stop();
                        }
                    }
                    (void)postTo(cycle % 4, [owned = makeForeign<std::string>(100U, 'x')] {});
                });
            }
        });
    });
    if (cycle % 3 == 0) runtime.stop();
    EXPECT_EQ(codeOf([&] { traffic.get(); }), std::errc::operation_canceled);
    runtime.stop();
    EXPECT_EQ(started, ended);
}

TEST(Stop, AThousandCyclesUnderTrafficLeakNothing) {
    for (unsigned cycle = 0; cycle < 50; ++cycle) liveAndStop(cycle);
    const auto threads = [] { return entriesIn("/proc/self/task"); };
    const std::size_t threadsBefore = threads();
    const std::size_t descriptors = entriesIn("/proc/self/fd");
    const std::size_t memory = residentBytes();
    for (int cycle = 0; cycle < scaled(1000); ++cycle) liveAndStop(static_cast<unsigned>(cycle));
    waitUntil([&] { return threads() <= threadsBefore; }); // a joined thread stays listed for a moment
    EXPECT_EQ(entriesIn("/proc/self/fd"), descriptors);
    // Under a sanitizer, LeakSanitizer is the judge.
    EXPECT_TRUE(sanitized || emulated() || residentBytes() < memory + (2U << 20U));
}

TEST(Runtime, NamesItsThreadsAndLetsAHookAdjustEachConfig) {
    RuntimeOptions options = unpinned(2);
    options.configureShard = [](unsigned shard, Config& config) { config.maxFibers = 10 + shard; };
    Runtime{options}.submitTo(1, [] {
        std::array<char, 16> name{};
        pthread_getname_np(pthread_self(), name.data(), name.size());
        EXPECT_STREQ(name.data(), "pinwheel-1");
        EXPECT_EQ(theReactor().config().maxFibers, 11U);
    });
}

} // namespace
} // namespace pinwheel::test
