// Results, time, settings, stats and the log.

#include <pinwheel/core.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

static_assert(std::same_as<Result<int>, std::expected<int, std::error_code>>);
static_assert(std::same_as<Clock, std::chrono::steady_clock>);
static_assert(std::same_as<Duration, std::chrono::nanoseconds>);
static_assert(std::same_as<Cycles, std::uint64_t>);

static_assert(static_cast<int>(Error::Stopped) == 1);
static_assert(static_cast<int>(Error::Closed) == 2);
static_assert(static_cast<int>(Error::NoEpollIdler) == 3);
static_assert(static_cast<int>(Error::TooManyFibers) == 4);
static_assert(static_cast<int>(Error::TooManyMappings) == 5);
static_assert(static_cast<int>(Error::DescriptorLimit) == 6);
static_assert(static_cast<int>(Error::InvalidAddress) == 7);
static_assert(static_cast<int>(Error::BrokenPromise) == 8);
static_assert(static_cast<int>(Error::EndOfStream) == 9);

TEST(Values, Errors) {
    const Result<int> closed = failure(Error::Closed);
    const Result<void> late = failure(std::errc::timed_out);
    EXPECT_TRUE(closed.error() == Error::Closed);
    EXPECT_TRUE(late.error() == std::errc::timed_out);
    EXPECT_TRUE(make_error_code(Error::TooManyFibers) == std::errc::resource_unavailable_try_again);
    EXPECT_TRUE(make_error_code(Error::TooManyMappings) == std::errc::not_enough_memory);
    EXPECT_TRUE(make_error_code(Error::DescriptorLimit) == std::errc::too_many_files_open);
    EXPECT_TRUE(make_error_code(Error::InvalidAddress) == std::errc::invalid_argument);
}

TEST(Values, Deadlines) {
    constexpr Deadline never;
    static_assert(never.isNever());
    constexpr Deadline fixed = Clock::time_point{1s};
    static_assert(fixed.when() == Clock::time_point{1s});

    const Clock::time_point before = now();
    const Deadline soon = 1.5s;
    EXPECT_TRUE(soon.when() >= before + 1500ms);
    EXPECT_TRUE(Deadline{Duration::max()}.isNever());
}

TEST(Values, ManualClock) {
    ManualClock byHand;
    const Clock::time_point start = byHand.now();
    byHand.advance(1h);
    EXPECT_TRUE(byHand.now() == start + 1h);
    EXPECT_TRUE(byHand.mode() == ManualClock::Mode::ByHand);

    ManualClock skipping{ManualClock::Mode::SkipWhenIdle};
    const Clock::time_point due = skipping.now() + 24h;
    Reactor{{.clock = &skipping}}.run([] { sleepFor(24h); });
    EXPECT_TRUE(skipping.now() >= due);
}

TEST(Values, CycleCounters) {
    const CycleCounter own{[]() noexcept -> Cycles { return 7; }, 1000};
    EXPECT_TRUE(own.read() == 7);
    EXPECT_TRUE(own.perSecond == 1000);
    EXPECT_TRUE(CycleCounter::monotonic().perSecond == 1'000'000'000);
    EXPECT_TRUE(CycleCounter::automatic().perSecond > 0);
    EXPECT_TRUE(CycleCounter::tsc().perSecond > 0);
}

TEST(Values, ConfigInOrder) {
    ManualClock clock;
    const CycleCounter counter{nullptr, 8};
    const auto report = [](std::exception_ptr, std::string_view) {};
    const Config config{false, 1, 2ns, 3, 4ns, 5, true, false, 6, {7}, counter, &clock, report};
    EXPECT_FALSE(config.registerDefaultIdler);
    EXPECT_TRUE(config.stackSize == 1);
    EXPECT_TRUE(config.spinBeforeSleep == 2ns);
    EXPECT_TRUE(config.maxFibers == 3);
    EXPECT_TRUE(config.idlerInterval == 4ns);
    EXPECT_TRUE(config.cachedStacks == 5);
    EXPECT_TRUE(config.useGuardRegions);
    EXPECT_FALSE(config.useEpollPwait2);
    EXPECT_TRUE(config.offloadThreads == 6);
    EXPECT_TRUE(config.helperCpus == std::vector{7U});
    EXPECT_TRUE(config.cycleCounter.perSecond == 8);
    EXPECT_TRUE(config.clock == &clock);
    EXPECT_TRUE(config.onUnhandledException);
}

TEST(Values, FibersHistogram) {
    FibersHistogram histogram{{1, 2, 3}};
    histogram[FiberState::Running] += 10;
    EXPECT_TRUE(histogram.counts[0] == 11);
    EXPECT_TRUE(std::as_const(histogram)[FiberState::Runnable] == 2);
    EXPECT_TRUE(histogram[FiberState::Waiting] == 3);
    EXPECT_TRUE(histogram.total() == 16);
}

TEST(Values, LoopLatency) {
    static_assert(LoopLatency::bucketCount == 12);
    static_assert(LoopLatency::bound(1) == 4us);
    const LoopLatency latency{{1}, 2};
    EXPECT_TRUE(latency.counts[0] == 1);
    EXPECT_TRUE(latency.sumCycles == 2);
}

TEST(Values, ReactorStatsInOrder) {
    const ReactorStats stats{80, 20, 60, 10, 50, 40, 1, 2, 3, 4, 5, {{6}}, 7, {{}, 8}};
    EXPECT_TRUE(stats.totalCycles == 80);
    EXPECT_TRUE(stats.busyCycles == 20);
    EXPECT_TRUE(stats.idleCycles == 60);
    EXPECT_TRUE(stats.spinCycles == 10);
    EXPECT_TRUE(stats.sleepCycles == 50);
    EXPECT_TRUE(stats.cyclesPerSecond == 40);
    EXPECT_TRUE(stats.numContextSwitches == 1);
    EXPECT_TRUE(stats.numTicks == 2);
    EXPECT_TRUE(stats.numTimersFired == 3);
    EXPECT_TRUE(stats.numSleeps == 4);
    EXPECT_TRUE(stats.numWakeups == 5);
    EXPECT_TRUE(stats.fibersHistogram.total() == 6);
    EXPECT_TRUE(stats.runQueueLength == 7);
    EXPECT_TRUE(stats.loopLatency.sumCycles == 8);

    EXPECT_TRUE(stats.busyRatio() == 0.25);
    EXPECT_TRUE(stats.idleRatio() == 0.75);
    EXPECT_TRUE(stats.spinRatio() == 0.125);
    EXPECT_TRUE(stats.sleepRatio() == 0.625);
    EXPECT_TRUE(stats.seconds(stats.totalCycles) == 2);
    EXPECT_TRUE((stats + stats).busyCycles == 40);
    EXPECT_TRUE((stats - stats).busyCycles == 0);
}

TEST(Values, Log) {
    std::vector<LogLevel> heard;
    const LogSink before = setLogSink([&](LogLevel level, std::string_view line) {
        if (line == "mine") heard.push_back(level);
    });
    const std::vector levels{LogLevel::Info, LogLevel::Warning, LogLevel::Error};
    for (const LogLevel level : levels) logMessage(level, "mine");
    setLogSink(before);
    EXPECT_TRUE(heard == levels);
}

static_assert(std::copyable<Config> && std::copyable<Deadline> && std::copyable<ReactorStats>);
static_assert(std::copyable<FiberHandle> && std::copyable<ReactorHandle> && std::copyable<AwaitQueue<int>>);
static_assert(std::copyable<Sender<int>> && std::copyable<Receiver<int>>);
static_assert(std::copyable<ThreadSender<int>> && std::copyable<ThreadReceiver<int>>);
static_assert(std::movable<Fiber<int>> && std::movable<Future<int>> && std::movable<Promise<int>>);
static_assert(std::movable<File> && std::movable<Signals> && std::movable<Source> && std::movable<Timer>);
