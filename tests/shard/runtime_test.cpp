#include <support/shards.hpp>

#include <pinwheel/core/detail/platform/threads.hpp>

#include <sys/resource.h>

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

std::vector<unsigned> cpusOfThisThread() {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    std::vector<unsigned> cpus;
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
    }
    return cpus;
}

Utilization windowOf(const Runtime& runtime, Duration length) {
    const Utilization before = runtime.utilization();
    std::this_thread::sleep_for(length);
    return runtime.utilization() - before;
}

void waitUntilAsleep(const Runtime& runtime) {
    waitUntil([&] { return windowOf(runtime, 20ms).total.sleepRatio() == 1; });
}

TEST(Runtime, PinsEachShardAndNotItsCaller) {
    const std::vector<unsigned> before = cpusOfThisThread();
    Runtime runtime;
    for (const ShardUtilization& shard : runtime.utilization().shards) {
        EXPECT_THAT(runtime.submitTo(shard.shard, cpusOfThisThread), ElementsAre(shard.cpu));
    }
    EXPECT_EQ(cpusOfThisThread(), before);
    EXPECT_EQ(runtime.run([] { return Runtime{}.shardCount(); }), runtime.shardCount());
    EXPECT_EQ(runtime.run([] { return Runtime{unpinned(1)}.run(cpusOfThisThread); }).size(),
              runtime.plan().helperCpus.size());
}

TEST(Runtime, KeepsToTheAffinityMask) {
    const std::vector<unsigned> all = cpusOfThisThread();
    const AtExit restore{[&] { EXPECT_TRUE(detail::confineThisThread(all)); }};
    ASSERT_TRUE(detail::confineThisThread(std::array{all.back()}));
    Runtime runtime;
    EXPECT_EQ(runtime.shardCount(), 1U);
    EXPECT_THAT(runtime.run(cpusOfThisThread), ElementsAre(all.back()));
}

TEST(Runtime, AnIdleOneNeverWakes) {
    Runtime runtime{unpinned(2)};
    const auto kernelSleeps = [&] {
        return runtime.submitTo(1, [] {
            rusage usage{};
            getrusage(RUSAGE_THREAD, &usage);
            return usage.ru_nvcsw;
        });
    };
    runtime.run([] { invokeOnAll(yield); });
    const long before = kernelSleeps();
    waitUntilAsleep(runtime);
    const Utilization window = windowOf(runtime, 1s);
    EXPECT_EQ(window.total.sleepCycles, window.total.totalCycles);
    EXPECT_EQ(window.total.numSleeps, 0U);
    EXPECT_LE(kernelSleeps() - before, 5); // the one sleep, and locks met on the way into it
}

TEST(Runtime, ACallbackMakesItsShardSpinYetReadIdle) {
    Runtime runtime{unpinned(2)};
    waitUntilAsleep(runtime);
    std::atomic<bool> called = false;
    const IdlerId id = runtime.submitTo(1, [&] {
        return theReactor().registerIdleCallback([&](Duration) {
            called = true;
            return true;
        });
    });
    waitUntil([&] { return windowOf(runtime, 20ms).shards[1].stats.spinRatio() == 1; });
    const Utilization window = windowOf(runtime, 300ms);
    EXPECT_TRUE(called);
    EXPECT_EQ(window.shards[0].stats.sleepRatio(), 1);
    EXPECT_EQ(window.shards[1].stats.spinRatio(), 1);
    runtime.submitTo(1, [&] { theReactor().unregisterIdler(id); });
    waitUntilAsleep(runtime);
}

TEST(Runtime, OneBusyShardOfTwoReadsAsHalf) {
    Runtime runtime{unpinned(2)};
    std::atomic<int> stage = 0;
    runtime
        .run([&] {
            return postTo(1, [&] {
                stage = 1;
                waitUntil([&] { return stage == 2; });
            });
        })
        .value();
    waitUntil([&] { return stage == 1 && windowOf(runtime, 20ms).shards[0].stats.sleepRatio() == 1; });
    const Utilization window = windowOf(runtime, 100ms);
    stage = 2;
    EXPECT_EQ(window.shards[0].stats.busyRatio(), 0);
    EXPECT_EQ(window.shards[1].stats.busyRatio(), 1);
    EXPECT_EQ(window.total.busyCycles, window.shards[1].stats.totalCycles);
    EXPECT_EQ(window.total.idleCycles, window.shards[0].stats.totalCycles);
    runtime.stop();
}

TEST(Stop, CancelsFibersServesTheirCleanUpAndRefusesCalls) {
    Runtime runtime{unpinned(3)};
    std::atomic<int> cleaned = 0;
    runtime.run([&] {
        invokeOnAll([&] {
            spawn([&] {
                const auto slowCleanUp = [&] {
                    sleepFor(2ms);
                    ++cleaned;
                };
                const AtExit cleanUp{[&] { submitTo((thisShard() + 1) % 3, slowCleanUp); }};
                sleepFor(1h);
            }).detach();
        });
    });
    runtime.stop();
    EXPECT_EQ(cleaned, 3);
    EXPECT_EQ(codeOf([&] { runtime.run(yield); }), Error::Stopped);
    runtime.stop();
    EXPECT_EQ(windowOf(runtime, 1ms).total.totalCycles, 0U);
}

TEST(Stop, ShutdownOnAnyShardStopsThemAll) {
    Runtime runtime{unpinned(3)};
    const auto stopFromShard2 = [] {
        EXPECT_TRUE(postTo(2, shutdown));
        waitForEver();
    };
    EXPECT_EQ(codeOf([&] { runtime.run(stopFromShard2); }), std::errc::operation_canceled);
    runtime.wait();
}

// A stop refuses the posts of these chains, and that is how they end.
void bounceForEver() { (void)tryPostTo(1 - thisShard(), bounceForEver); }

TEST(Stop, EndsAnEndlessChainOfPosts) {
    Runtime runtime{unpinned(2)};
    runtime.run(bounceForEver);
    runtime.stop();
    EXPECT_EQ(windowOf(runtime, 1ms).total.totalCycles, 0U);
}

void bounceThroughFibers() {
    spawn([] { (void)postTo(1 - thisShard(), bounceThroughFibers); }).detach();
}

TEST(Stop, EndsAChainOfPostsThroughFibers) {
    Runtime runtime{unpinned(2)};
    runtime.run(bounceThroughFibers);
    runtime.stop();
    EXPECT_EQ(windowOf(runtime, 1ms).total.totalCycles, 0U);
}

TEST(Stop, CancelsWhatACallStartsMeanwhile) {
    std::atomic<bool> ran = false;
    Runtime runtime{unpinned(1)};
    runtime.run([&] {
        spawn([&] {
            submitTo(0, [&] {
                shutdown();
                spawn([&] {
                    ran = true;
                    submitTo(0, waitForEver);
                }).detach();
            });
        }).detach();
    });
    runtime.wait();
    EXPECT_TRUE(ran);
}

TEST(Stop, SparesWhatARemoteCleanUpStarts) {
    int answer = 0;
    Runtime runtime{unpinned(1)};
    runtime.run([&] {
        spawn([&] {
            const AtExit cleanUp{[&] {
                answer = submitTo(0, [] {
                    return spawn([] {
                               sleepFor(1ms);
                               return 42;
                           })
                        .join();
                });
            }};
            waitForEver();
        }).detach();
    });
    runtime.stop();
    EXPECT_EQ(answer, 42);
}

TEST(Start, OneShardsFailureReleasesTheOthers) {
    const std::size_t descriptors = entriesIn("/proc/self/fd");
    RuntimeOptions options = unpinned(4);
    options.configureShard = [](unsigned shard, Config& config) { config.registerDefaultIdler = shard != 1; };
    EXPECT_EQ(codeOf([&] { Runtime{options}; }), Error::NoEpollIdler);
    options.configureShard = [](unsigned shard, Config&) {
        if (shard == 2) throw std::runtime_error{"hook"};
    };
    EXPECT_EQ(messageOf([&] { Runtime{options}; }), "hook");
    EXPECT_EQ(entriesIn("/proc/self/fd"), descriptors);
}

} // namespace
} // namespace pinwheel::test
