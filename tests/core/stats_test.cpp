#include <support/support.hpp>

#include "loop/idlers/spin_policy.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <atomic>
#include <random>
#include <thread>

namespace pinwheel::test {
namespace {

void expectConsistent(const ReactorStats& stats) {
    EXPECT_EQ(stats.totalCycles, stats.busyCycles + stats.idleCycles);
    EXPECT_EQ(stats.idleCycles, stats.spinCycles + stats.sleepCycles);
    EXPECT_TRUE(stats.busyRatio() >= 0 && stats.busyRatio() <= 1);
    EXPECT_NEAR(stats.busyRatio() + stats.idleRatio(), 1, 1e-9);
}

/// Twenty windows of 100 ms, read from another thread.
std::vector<ReactorStats> sample(const Reactor& reactor) {
    std::vector<ReactorStats> windows;
    for (ReactorStats last = reactor.reactorStats(); windows.size() < 20;) {
        std::this_thread::sleep_for(100ms);
        const ReactorStats next = reactor.reactorStats();
        windows.push_back(next - std::exchange(last, next));
    }
    return windows;
}

TEST(Stats, AreRightInTheMiddleOfALongSleep) {
    Reactor reactor{{.spinBeforeSleep = 0ns}};
    const std::jthread reader{[&, inbox = detail::sharedInbox()] {
        waitUntil([&] { return reactor.reactorStats().sleepCycles > 0; });
        for (const ReactorStats& window : sample(reactor)) {
            EXPECT_EQ(window.sleepCycles, window.totalCycles);
            EXPECT_GE(window.seconds(window.totalCycles), 0.099);
            EXPECT_EQ(window.numWakeups, 0U);
            EXPECT_EQ(window.fibersHistogram[FiberState::Waiting], 1U);
        }
        EXPECT_TRUE(inbox->post(detail::Inbox::Accepts::Work, shutdown));
    }};
    spawn(waitForEver).detach();
    reactor.run();
}

TEST(Stats, AreRightInTheMiddleOfALongComputation) {
    Reactor reactor;
    reactor.run([&] {
        const Fiber<void> queued = spawn(yield);
        std::jthread{[&] {
            for (const ReactorStats& window : sample(reactor)) {
                EXPECT_EQ(window.busyCycles, window.totalCycles);
                EXPECT_GE(window.seconds(window.totalCycles), 0.099);
                EXPECT_THAT(window.fibersHistogram.counts, ElementsAre(1, 1, 0));
            }
        }};
    });
}

TEST(Stats, NoCounterGoesBackUnderLoad) {
    Reactor reactor;
    std::minstd_rand random;
    reactor.registerIdleCallback([&](Duration) { return random() % 2 == 0; }); // corrections all the time
    std::atomic<int> readersLeft = 2;
    const auto read = [&] {
        ReactorStats last;
        for (int i = 0; i < scaled(500'000) && !testing::Test::HasFailure(); ++i) {
            const ReactorStats next = reactor.reactorStats();
            for (const auto field : {&ReactorStats::busyCycles, &ReactorStats::spinCycles, &ReactorStats::sleepCycles,
                                     &ReactorStats::numContextSwitches}) {
                EXPECT_GE(next.*field, last.*field);
            }
            expectConsistent(next - std::exchange(last, next));
        }
        --readersLeft;
    };
    const std::array readers{std::jthread{read}, std::jthread{read}};
    reactor.run([&] {
        while (readersLeft > 0) sleepFor(2us);
    });
}

TEST(Stats, AWildCounterNeitherStopsTimersNorLeavesTheRange) {
    const auto wild = []() noexcept -> Cycles {
        static std::mt19937_64 random;
        return random() >> (20 + random() % 40); // resets and leaps
    };
    inFiber(
        [] {
            for (int i = 0; i < 100; ++i) {
                const ReactorStats before = theReactor().reactorStats();
                sleepFor(100us);
                const ReactorStats after = theReactor().reactorStats();
                EXPECT_GE(after.totalCycles, before.totalCycles);
                expectConsistent(after - before);
            }
        },
        {.cycleCounter = {wild, 1'000'000'000}});
}

TEST(Stats, SubtractionKeepsGaugesAndNeverGivesNaN) {
    const ReactorStats later{.busyCycles = 30, .sleepCycles = 70, .numTicks = 5, .fibersHistogram = {{1, 2, 3}}};
    const ReactorStats earlier{.busyCycles = 20, .sleepCycles = 40, .numTicks = 2, .fibersHistogram = {{0, 9, 9}}};
    const ReactorStats window = later - earlier;
    EXPECT_EQ(window.busyRatio(), 0.25);
    EXPECT_EQ(window.numTicks, 3U);
    EXPECT_THAT(window.fibersHistogram.counts, ElementsAre(1, 2, 3));
    expectConsistent(earlier - later);
}

/// The cycles spun in a thousand idle periods of one length, with a limit of 100.
Cycles spunIn(detail::SpinPolicy& policy, Cycles length) {
    Cycles spun = 0;
    for (Cycles start = 0; start < 1000 * length; start += length) {
        for (Cycles time = start; time < start + length; ++time) {
            policy.noWorkFound(time);
            if (!policy.isSpinning()) break;
            ++spun;
        }
        policy.workFound(start + length);
    }
    return spun;
}

TEST(SpinPolicy, SpinsOnlyWhileThatPaysOff) {
    detail::SpinPolicy policy{100};
    EXPECT_EQ(spunIn(policy, 5000), 0U);
    EXPECT_EQ(spunIn(policy, 50), 999U * 50);
    EXPECT_LE(spunIn(policy, 150), 25U * 100);
    EXPECT_GE(spunIn(policy, 50), 930U * 50);
    detail::SpinPolicy off{0};
    EXPECT_EQ(spunIn(off, 1), 0U);
}

TEST(SpinPolicy, ExpectsATimerOnlyWhileNothingElseEndsItsIdlePeriods) {
    using enum detail::WorkFound;
    detail::SpinPolicy policy{100};
    const auto idleUntil = [&](detail::WorkFound work) {
        policy.noWorkFound(0);
        policy.workFound(0, work);
        policy.workFound(0, Other); // the work takes a second turn
    };
    for (int period = 0; period < 20; ++period) {
        idleUntil(period % 4 == 3 ? Other : Timers);
        EXPECT_FALSE(policy.expectsTimer());
    }
    for (int period = 0; period < 20; ++period) idleUntil(Timers);
    EXPECT_TRUE(policy.expectsTimer());
    idleUntil(Other);
    EXPECT_FALSE(policy.expectsTimer());
}

} // namespace
} // namespace pinwheel::test
