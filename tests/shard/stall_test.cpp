#include <support/shards.hpp>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

namespace pinwheel::test {
namespace {

struct Stalls : testing::Test {
    [[nodiscard]] RuntimeOptions detecting(Duration threshold, Duration reportInterval = 0s, int signal = 0) {
        RuntimeOptions options = unpinned(2);
        options.stalls = {threshold, reportInterval, signal, [this](const Stall& stall) {
                              const std::lock_guard lock{mutex};
                              last = stall;
                              ++count;
                          }};
        return options;
    }
    /// Holds the thread until there is one more report.
    template <std::invocable F>
    Stall holdUntilReported(F step) {
        for (const int before = count; count == before;) step();
        const std::lock_guard lock{mutex};
        return last;
    }

    std::mutex mutex;
    Stall last;
    std::atomic<int> count = 0;
};

TEST_F(Stalls, NameTheCulpritsGroup) {
    Runtime runtime{detecting(5ms)};
    const auto stall = [&] { return holdUntilReported([] {}); };
    EXPECT_EQ(runtime.run(stall).group, "main");
    EXPECT_EQ(runtime.run([&] { return runIn(SchedulingGroup{"indexing", 10}, stall); }).group, "indexing");
}

TEST_F(Stalls, NameTheCulpritsActivity) {
    Runtime runtime{detecting(5ms)};
    const Stall stall = runtime.run([&] {
        const ActivityScope scope{"indexing"};
        return submitTo(1, [&] { return holdUntilReported([] {}); });
    });
    EXPECT_EQ(stall.activity, "indexing");
}

/// How often the detector's thread has gone to sleep.
long detectorSleeps() {
    for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
        std::ifstream status{task.path() / "status"};
        std::string word;
        status >> word >> word;
        if (word != "pinwheel-stalls") continue;
        while (status && word != "voluntary_ctxt_switches:") status >> word;
        long sleeps = 0;
        status >> sleeps;
        if (status) return sleeps;
    }
    return -1;
}

TEST_F(Stalls, NameTheShardAndTheCulpritOfEachKind) {
    Runtime{detecting(20ms)}.submitTo(1, [&] {
        Stall stall = spawn("hog", [&] { return holdUntilReported([] {}); }).join();
        EXPECT_EQ(stall.shard, 1U);
        EXPECT_EQ(stall.culprit, "fiber \"hog\"");
        EXPECT_GE(stall.length, 20ms);
        EXPECT_FALSE(stall.blocked);

        oneshot([&] { stall = holdUntilReported([] { std::this_thread::sleep_for(500ms); }); });
        yield();
        EXPECT_THAT(stall.culprit, testing::StartsWith("task"));
        EXPECT_TRUE(stall.blocked);

        Event over;
        const IdlerId id = theReactor().registerIdleCallback([&](Duration) {
            if (!over.tryWait()) stall = holdUntilReported([] {});
            over.set();
            return true;
        });
        EXPECT_TRUE(over.wait());
        theReactor().unregisterIdler(id);
        EXPECT_THAT(stall.culprit, testing::StartsWith("idler"));
    });
}

TEST_F(Stalls, AreRateLimitedAndALongQueueIsNone) {
    Runtime{detecting(200ms)}.run([] {
        Scope many;
        for (int i = 0; i < 200; ++i) many.spawn([] { computeFor(4ms); });
        EXPECT_TRUE(many.join());
    });
    EXPECT_EQ(count, 0);
    Runtime{detecting(5ms, 1h)}.run([&] {
        holdUntilReported([] {});
        for (int i = 0; i < 5; ++i) {
            sleepFor(1ms);
            computeFor(30ms);
        }
    });
    EXPECT_EQ(count, 1);
}

TEST_F(Stalls, OneThatOutlastsTheRateLimitIsReportedThen) {
    Runtime{detecting(5ms, 200ms)}.run([&] {
        for (const char* name : {"first", "second"})
            EXPECT_THAT(spawn(name, [&] { return holdUntilReported([] {}); }).join().culprit, HasSubstr(name));
    });
}

TEST_F(Stalls, TheDetectorParksWithTheShardsAndWakesWithThem) {
    Runtime runtime{detecting(8ms)};
    for (int round = 0; round < 3; ++round) {
        waitUntil([] {
            const long before = detectorSleeps();
            std::this_thread::sleep_for(200ms);
            return before > 0 && detectorSleeps() == before;
        });
        EXPECT_EQ(runtime.submitTo(1, [&] { return holdUntilReported([] {}); }).shard, 1U);
    }
}

TEST_F(Stalls, BacktracesAreSafeAmongThrowsAllocationsAndSwitches) {
    Runtime{detecting(1ms, 0s, SIGRTMIN)}.run([&] {
        invokeOnAll([&] {
            while (count < 30) {
                spawn([&] {
                    for (const int before = count; count == before && before < 30;)
                        (void)messageOf([] { throw std::runtime_error{std::string(100, 'x')}; });
                }).join();
            }
        });
    });
}

#ifndef PINWHEEL_TSAN // it delivers a signal later, when the frames are others
/// Spins with no call, so that its own frame is always the innermost. Gives its return address.
[[gnu::noinline]] const void* spinUntilChanged(const std::atomic<int>& value) {
    asm volatile("" : : "r"(__builtin_frame_address(0))); // so that it has a frame pointer in any build
    const auto* word = reinterpret_cast<const int*>(&value);
    const int before = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) == before) {
    }
    return __builtin_return_address(0);
}

[[gnu::noinline]] std::array<const void*, 2> spinOneLevelDown(const std::atomic<int>& value) {
    asm volatile("" : : "r"(__builtin_frame_address(0)));
    return {spinUntilChanged(value), __builtin_return_address(0)};
}

testing::Matcher<std::string> frameAt(const void* address) {
    return testing::EndsWith((std::ostringstream{} << '[' << address << ']').str());
}

TEST_F(Stalls, ABacktraceShowsTheCallersOfTheCulprit) {
    std::array<const void*, 2> callers{};
    Runtime{detecting(50ms, 1h, SIGRTMIN)}.run([&] { callers = spinOneLevelDown(count); });
    ASSERT_GE(last.backtrace.size(), 3U);
    EXPECT_THAT(last.backtrace[1], frameAt(callers[0]));
    EXPECT_THAT(last.backtrace[2], frameAt(callers[1]));
}
#endif

TEST_F(Stalls, ABlockedShardIsSeenAtTheDescriptorLimit) {
    Runtime{detecting(20ms)}.run([&] {
        submitTo(1, [] {}); // both have started
        const NoDescriptorsLeft limit;
        waitUntil([&] {
            std::this_thread::sleep_for(200ms);
            const std::lock_guard lock{mutex};
            return last.blocked;
        });
    });
}

} // namespace
} // namespace pinwheel::test
