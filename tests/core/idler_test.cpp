#include <support/support.hpp>

#include <pinwheel/core/detail/io/descriptor.hpp>

#include <sys/eventfd.h>

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

/// Time, and a cycle counter, that only the test moves; so the accounting can be checked exactly.
class IdlerRules : public testing::Test {
protected:
    static inline Cycles cycles = 0;
    ManualClock clock;
    Reactor reactor{{.registerDefaultIdler = false,
                     .cycleCounter = {[]() noexcept { return cycles; }, 1'000'000'000},
                     .clock = &clock}};

    void SetUp() override { cycles = 0; }

    void pass(Duration time) {
        clock.advance(time);
        cycles += static_cast<Cycles>(time.count());
    }
};

TEST_F(IdlerRules, ALoneCallbackGetsTheTimeToTheNearestTimer) {
    std::vector<Duration> timeouts;
    FiberHandle first;
    reactor.registerIdleCallback([&](Duration timeout) {
        if (timeout == 0s) return true;
        timeouts.push_back(timeout);
        if (timeout == Duration::max()) resumeFiber(first);
        pass(6ms); // early the first time, late the second
        return true;
    });
    reactor.run([&] {
        first = currentFiber();
        EXPECT_TRUE(suspendCurrentFiber());
        Alarm later{[] {}};
        Alarm cancelled{[] {}};
        later.arm(11ms);
        cancelled.arm(9ms);
        cancelled.cancel();
        sleepFor(10ms);
    });
    EXPECT_THAT(timeouts, ElementsAre(Duration::max(), 10ms, 4ms));
}

TEST_F(IdlerRules, SeveralCallbacksEachGetZero) {
    std::vector<Duration> timeouts;
    const auto callback = [&](Duration timeout) {
        timeouts.push_back(timeout);
        pass(1ms);
        return true;
    };
    reactor.registerIdleCallback(callback);
    reactor.registerIdleCallback(callback);
    reactor.run([] { sleepFor(10ms); });
    EXPECT_EQ(timeouts, std::vector<Duration>(10, 0s));
    EXPECT_EQ(reactor.reactorStats().spinCycles, 10'000'000U);
    EXPECT_EQ(reactor.reactorStats().busyCycles, 0U);
}

TEST_F(IdlerRules, TheAnswerSaysHowTheCallIsCharged) {
    bool answer = true;
    reactor.registerIdleCallback([&](Duration timeout) {
        pass(timeout);
        return answer;
    });
    reactor.run([&] {
        sleepFor(7ms);
        answer = false;
        sleepFor(2ms);
    });
    EXPECT_EQ(reactor.reactorStats().sleepCycles, 7'000'000U);
    EXPECT_EQ(reactor.reactorStats().busyCycles, 2'000'000U);
}

TEST_F(IdlerRules, AMixedRoundIsChargedCallByCall) {
    reactor.registerIdleCallback([&](Duration) {
        pass(3ms);
        return true;
    });
    reactor.registerIdleCallback([&](Duration) {
        pass(1ms);
        return false;
    });
    reactor.run([] { sleepFor(40ms); });
    EXPECT_EQ(reactor.reactorStats().spinCycles, 30'000'000U);
    EXPECT_EQ(reactor.reactorStats().busyCycles, 10'000'000U);
}

TEST_F(IdlerRules, ACorrectionMakesNoCounterGoBack) {
    ReactorStats during;
    reactor.registerIdleCallback([&](Duration timeout) {
        pass(timeout);
        if (timeout != 0s) during = reactor.reactorStats();
        return false;
    });
    reactor.run([] { sleepFor(5ms); });
    EXPECT_EQ(during.sleepCycles, 5'000'000U); // idle at first
    EXPECT_EQ(reactor.reactorStats().sleepCycles, 5'000'000U);
    EXPECT_EQ(reactor.reactorStats().totalCycles, 5'000'000U);
}

TEST_F(IdlerRules, BusyFibersCannotStarveACallbackAndItCountsAsWork) {
    int calls = 0;
    reactor.registerIdleCallback([&](Duration timeout) {
        EXPECT_EQ(timeout, 0s);
        ++calls;
        pass(1us);
        return true;
    });
    reactor.run([&] {
        for (int i = 0; i < 1000; ++i) {
            pass(25us);
            yield();
        }
    });
    EXPECT_NEAR(calls, 100, 2);
    EXPECT_EQ(reactor.reactorStats().idleCycles, 0U);
}

TEST_F(IdlerRules, ACallbackMayRemoveItselfAndOneThatThrowsIsRemoved) {
    const CapturedLog log;
    int calls = 0;
    IdlerId self{};
    self = reactor.registerIdleCallback([&](Duration) {
        reactor.unregisterIdler(self);
        ++calls;
        return true;
    });
    reactor.registerIdleCallback([](Duration) -> bool { throw std::runtime_error{"broken"}; });
    reactor.registerIdleCallback([&](Duration) {
        pass(1ms);
        return true;
    });
    reactor.run([] { sleepFor(10ms); });
    EXPECT_EQ(calls, 1);
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("broken")));
}

TEST(NoIdler, TheThreadSleepsUntilTheNearestTimer) {
    Reactor reactor{{.registerDefaultIdler = false}};
    reactor.run([] { sleepFor(300ms); });
    EXPECT_EQ(reactor.reactorStats().numSleeps, 1U);
    EXPECT_EQ(reactor.reactorStats().spinCycles, 0U);
    EXPECT_EQ(errorOf(registerSource(0)), Error::NoEpollIdler);
}

TEST(NoIdler, ASleepThatNothingCouldEndIsReported) {
    EXPECT_DEATH(inFiber(waitForEver, {.registerDefaultIdler = false}), "would sleep for ever");
}

/// A flag that another thread raises.
class Bell : public WaitableIdler {
public:
    void ring() {
        hasRung_ = true;
        eventfd_write(fd(), 1);
    }

    [[nodiscard]] int fd() const override { return fd_.get(); }
    Poll poll() override {
        ++polls;
        const bool hasRung = hasRung_.exchange(false);
        if (!hasRung) return Poll::Idle;
        const bool resumed = resumeFiber(listener);
        return resumed ? Poll::Worked : Poll::Idle;
    }
    bool prepareToSleep() override {
        if (beforeSleep && !beforeSleep()) return false;
        ++agreed;
        return true;
    }
    void woke() override { ++woken; }

    FiberHandle listener;
    std::function<bool()> beforeSleep;
    std::atomic<int> agreed = 0;
    int woken = 0;
    int polls = 0;

private:
    detail::Descriptor fd_{eventfd(0, EFD_CLOEXEC)};
    std::atomic<bool> hasRung_ = false;
};

TEST(WaitableIdler, SeveralShareOneSleep) {
    std::array<Bell, 3> bells;
    Reactor reactor{{.spinBeforeSleep = 0ns}};
    for (Bell& bell : bells) reactor.registerIdler(bell);
    const std::jthread ringer{[&] {
        waitUntil([&] { return bells[2].agreed > 0; });
        std::this_thread::sleep_for(20ms);
        bells[1].ring();
    }};
    reactor.run([&] {
        bells[1].listener = currentFiber();
        EXPECT_TRUE(suspendCurrentFiber());
    });
    EXPECT_EQ(reactor.reactorStats().numSleeps, 1U);
    EXPECT_EQ(reactor.reactorStats().numWakeups, 1U);
    for (const Bell& bell : bells) EXPECT_EQ(bell.woken, 1);
}

TEST(WaitableIdler, AVetoStillWakesThoseThatAgreed) {
    Bell agreeing;
    Bell vetoing;
    Reactor reactor{{.spinBeforeSleep = 0ns}};
    reactor.registerIdler(agreeing);
    reactor.registerIdler(vetoing);
    reactor.run([&] {
        vetoing.beforeSleep = [&, self = currentFiber()] { return agreeing.agreed == 5 && resumeFiber(self); };
        EXPECT_TRUE(suspendCurrentFiber()); // woken by the idler that then agrees to sleep
    });
    EXPECT_EQ(agreeing.woken, 5);
    EXPECT_EQ(vetoing.woken, 1);
}

TEST(WaitableIdler, IsPolledEvery64SwitchesAndMoreOftenWhenTheyAreSlow) {
    Bell bell;
    Reactor reactor;
    reactor.registerIdler(bell);
    reactor.run([&] {
        for (int i = 0; i < 6400; ++i) yield();
        EXPECT_GE(bell.polls, 100);
        const auto takeSlowTurns = [](int turns) {
            for (int i = 0; i < turns; ++i) {
                computeFor(50us);
                yield();
            }
        };
        takeSlowTurns(64);
        const int before = bell.polls;
        takeSlowTurns(20);
        EXPECT_EQ(bell.polls - before, 20);
    });
}

TEST(WaitableIdler, NeedsTheEpollIdler) {
    Bell bell;
    Reactor reactor{{.registerDefaultIdler = false}};
    EXPECT_EQ(codeOf([&] { reactor.registerIdler(bell); }), Error::NoEpollIdler);
}

} // namespace
} // namespace pinwheel::test
