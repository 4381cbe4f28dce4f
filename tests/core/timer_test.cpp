#include <support/support.hpp>

#include <sys/syscall.h>

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

void expectPreciseSleeps(const Config& config) {
    inFiber(
        [] {
            constexpr std::uint64_t count = 300;
            for (std::uint64_t i = 0; i < count; ++i) {
                const Clock::time_point start = Clock::now();
                sleepFor(900us);
                ASSERT_GE(Clock::now() - start, 900us);
            }
            // Rounding down to milliseconds would poll many times for each.
            EXPECT_LE(theReactor().reactorStats().numSleeps, count);
        },
        config);
}

TEST(Timers, AreNeverEarlyAndNeedOneSleepEach) {
    expectPreciseSleeps({.spinBeforeSleep = 0ns});
    expectPreciseSleeps({.spinBeforeSleep = 0ns, .useEpollPwait2 = false});
}

TEST(Timers, WorkWhereEpollPwait2IsRefused) {
    for (const int error : {ENOSYS, EPERM}) {
        std::jthread{[error] {
            if (!refuseSystemCall(SYS_epoll_pwait2, error)) GTEST_SKIP() << "no seccomp";
            expectPreciseSleeps({.spinBeforeSleep = 0ns});
        }};
    }
}

TEST(Timers, SignalsNeitherEndNorPostponeASleep) {
    struct sigaction action{};
    action.sa_handler = [](int) {};
    struct sigaction previous{};
    sigaction(SIGUSR2, &action, &previous);
    {
        const std::jthread pest{[victim = pthread_self()](const std::stop_token& stop) {
            for (; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) pthread_kill(victim, SIGUSR2);
        }};
        const Clock::time_point start = Clock::now();
        inFiber([] { sleepFor(100ms); }); // would never end if each signal restarted it
        EXPECT_GE(Clock::now() - start, 100ms);
    }
    sigaction(SIGUSR2, &previous, nullptr);
}

TEST(Timers, ExtremeDeadlinesSaturate) {
    using namespace std::chrono;
    EXPECT_TRUE(Deadline{hours::max()}.isNever());
    EXPECT_TRUE(Deadline{milliseconds::max()}.isNever());
    EXPECT_TRUE(Deadline{nanoseconds::max()}.isNever());
    EXPECT_TRUE(Deadline{duration<double>{1e300}}.isNever());
    EXPECT_TRUE((Deadline{time_point<Clock, hours>::max()}.isNever()));
    inFiber([] {
        Fiber<void> centuries = spawn([] { sleepFor(years{250}); });
        for (const Deadline past :
             {Deadline{hours::min()}, Deadline{0s}, Deadline{-1ns}, Deadline{Clock::time_point::min()}}) {
            EXPECT_EQ(errorOf(suspendCurrentFiber(past)), std::errc::timed_out);
        }
        EXPECT_EQ(errorOf(centuries.join(2ms)), std::errc::timed_out);
    });
}

TEST(Timers, ArmingReadsTheTimeAfresh) {
    inFiber([] {
        computeFor(5ms);
        const Clock::time_point start = Clock::now();
        sleepFor(3ms);
        EXPECT_GE(Clock::now() - start, 3ms);
    });
}

TEST(Alarm, FiresOnceOrEveryPeriodUntilCancelled) {
    inSimulatedTime([] {
        const Clock::time_point start = now();
        std::vector<Duration> times;
        Alarm alarm{[&] { times.push_back(now() - start); }};
        alarm.arm(1h);
        alarm.arm(5s);
        sleepFor(10s);
        alarm.armEvery(3s);
        sleepFor(7s);
        alarm.cancel();
        sleepFor(2h);
        EXPECT_THAT(times, ElementsAre(5s, 13s, 16s));
        EXPECT_THAT(messageOf([&] { alarm.armEvery(0s); }), HasSubstr("must be positive"));
    });
}

TEST(Alarm, SkipsMissedBeatsWithoutDrift) {
    ManualClock clock;
    inFiber(
        [&] {
            int beats = 0;
            Alarm alarm{[&] { ++beats; }};
            alarm.armEvery(10ms);
            for (const auto& [step, expected] : {std::pair{55ms, 1}, {4ms, 1}, {1ms, 2}}) {
                clock.advance(step);
                settle();
                EXPECT_EQ(beats, expected);
            }
        },
        {.clock = &clock});
}

TEST(Alarm, MayDestroyItselfOrRearmInThePast) {
    inFiber([] {
        std::unique_ptr<Alarm> doomed = std::make_unique<Alarm>([&] { doomed.reset(); });
        doomed->armEvery(1us);
        Alarm restless{[&] { restless.arm(Clock::time_point{}); }};
        restless.arm(0s);
        sleepFor(1ms);
        EXPECT_EQ(doomed, nullptr);
    });
}

} // namespace
} // namespace pinwheel::test
