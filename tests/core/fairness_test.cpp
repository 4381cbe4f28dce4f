#include <support/support.hpp>

#include <algorithm>

namespace pinwheel::test {
namespace {

/// A cycle counter that only the test moves, in microseconds.
thread_local Cycles drivenMicroseconds = 0;
constexpr CycleCounter drivenCounter{[]() noexcept { return drivenMicroseconds; }, 1'000'000};

/// Eight fibers each take the next number and `send` it, with no wait between.
void sendNumbersInTurn(const std::function<void(int)>& send) {
    int next = 0;
    Scope senders;
    for (int fiber = 0; fiber < 8; ++fiber) {
        senders.spawn([&] {
            for (int i = 0; i < 500; ++i) send(next++);
        });
    }
    EXPECT_TRUE(senders.join());
}

template <typename Ends>
void expectSendsInOrder(const Ends& ends) {
    sendNumbersInTurn([&](int number) { EXPECT_TRUE(ends.first.send(number)); });
    std::vector<int> received;
    while (const std::optional<int> number = ends.second.tryReceive().value()) received.push_back(*number);
    EXPECT_EQ(received.size(), 4000U);
    EXPECT_TRUE(std::ranges::is_sorted(received));
}

TEST(Fairness, ASendTakesEffectBeforeItYields) {
    inFiber([] {
        expectSendsInOrder(channel<int>(4000));
        expectSendsInOrder(threadChannel<int>(4000));
    });
}

TEST(Fairness, AnAcquireIsNotOvertakenWhenItYields) {
    inFiber([] {
        Semaphore semaphore{1};
        std::vector<int> order;
        sendNumbersInTurn([&](int number) {
            const std::lock_guard lock{semaphore};
            order.push_back(number);
        });
        EXPECT_TRUE(std::ranges::is_sorted(order));
    });
}

TEST(Fairness, ASenderThatNeverWaitsCanBeCancelled) {
    inFiber([] {
        const auto ends = channel<int>(1);
        Fiber<void> sender = spawn([&] {
            while (ends.first.send(1)) (void)ends.second.tryReceive();
        });
        yield();
        sender.cancel();
        EXPECT_EQ(codeOf([&] { sender.join(); }), std::errc::operation_canceled);
        EXPECT_EQ(ends.second.tryReceive().value(), std::nullopt); // the send that threw had no effect
    });
}

TEST(Fairness, ASlowFiberYieldsAtEachOperation) {
    const auto body = [] {
        Event alwaysSet;
        alwaysSet.set();
        int steps = 0;
        const Fiber<void> slow = spawn([&] {
            for (; alwaysSet.wait(); ++steps) drivenMicroseconds += 1000;
        });
        yield();
        EXPECT_LE(steps, 8);
        for (int turn = 0; turn < 20; ++turn) {
            const int before = steps;
            yield();
            EXPECT_EQ(steps, before + 1);
        }
    };
    inFiber(body, {.cycleCounter = drivenCounter});
}

TEST(Fairness, ManySlowAlarmsLetFibersRunBetweenThem) {
    ManualClock clock;
    const auto body = [&] {
        int fired = 0;
        std::vector<std::unique_ptr<Alarm>> alarms;
        for (int i = 0; i < 1000; ++i) {
            alarms.push_back(std::make_unique<Alarm>([&] {
                ++fired;
                drivenMicroseconds += 1000;
            }));
            alarms.back()->arm(1s);
        }
        clock.advance(1s);
        while (fired == 0) yield();
        EXPECT_LE(fired, 8);
        while (fired < 1000) yield();
    };
    inFiber(body, {.cycleCounter = drivenCounter, .clock = &clock});
}

constexpr int herd = 200;

/// The switches and ticks for each call of `giveOne`, which one of a herd of waiters takes.
double runsForEach(const std::function<void()>& giveOne, const int& taken) {
    const auto runs = [] {
        const ReactorStats stats = theReactor().reactorStats();
        return stats.numContextSwitches + stats.numTicks;
    };
    settle();
    const std::uint64_t before = runs();
    for (int given = 1; given <= herd; ++given) {
        giveOne();
        while (taken < given) yield();
    }
    return static_cast<double>(runs() - before) / herd;
}

TEST(Herds, OneValueOfAThreadChannelWakesOneFiber) {
    inFiber([] {
        const auto ends = threadChannel<int>(1);
        int taken = 0;
        Scope receivers;
        for (int i = 0; i < herd; ++i) receivers.spawn([&] { taken += ends.second.receive().value(); });
        EXPECT_LE(runsForEach([&] { (void)ends.first.send(1); }, taken), 4);
    });
}

/// A task that ends when `tryTake` succeeds.
struct Taker {
    std::function<bool()> tryTake;
    int& taken;

    [[nodiscard]] Tick tick() const {
        if (!tryTake()) return Tick::WouldBlock;
        ++taken;
        return Tick::Final;
    }
};

void expectFewTasksWoken(const std::function<void()>& giveOne, const std::function<bool()>& tryTake) {
    int taken = 0;
    for (int i = 0; i < herd; ++i) schedule(Taker{tryTake, taken});
    EXPECT_LE(runsForEach(giveOne, taken), 8);
}

TEST(Herds, OneValueOrPermitWakesFewTasks) {
    inFiber([] {
        const auto local = channel<int>(1);
        expectFewTasksWoken([&] { (void)local.first.send(1); }, [&] { return local.second.tryReceive()->has_value(); });
        const auto shared = threadChannel<int>(1);
        expectFewTasksWoken([&] { (void)shared.first.send(1); },
                            [&] { return shared.second.tryReceive()->has_value(); });
        Semaphore permits{0};
        expectFewTasksWoken([&] { permits.release(); }, [&] { return permits.tryAcquire(); });
    });
}

template <typename Ends>
void expectEveryWaitSetToldOfAValueThatStays(const Ends& ends) {
    Scope watchers;
    for (int i = 0; i < herd; ++i) watchers.spawn([&] { EXPECT_EQ(waitAny({ends.second}), 0U); });
    settle();
    EXPECT_TRUE(ends.first.send(1));
    EXPECT_TRUE(watchers.join(1h));
}

TEST(Herds, AValueThatNobodyTakesReachesEveryWaitSet) {
    inSimulatedTime([] {
        expectEveryWaitSetToldOfAValueThatStays(channel<int>(1));
        expectEveryWaitSetToldOfAValueThatStays(threadChannel<int>(1));
    });
}

TEST(Herds, APermitPassesTasksThatWantMoreAndThenLetsThemSleep) {
    Semaphore permits{0};
    int taken = 0;
    inSimulatedTime([&] {
        for (int i = 0; i < 10; ++i) schedule(Taker{[&] { return permits.tryAcquire(3); }, taken});
        schedule(Taker{[&] { return permits.tryAcquire(1); }, taken});
        settle();
        permits.release(2);
        sleepFor(1h); // time skips only when no task is awake
        EXPECT_EQ(taken, 1);
    });
}

TEST(Herds, AReceiverThatIsCancelledAsItIsWokenLosesNoValue) {
    inSimulatedTime([] {
        const auto ends = threadChannel<int>(1);
        Fiber<int> first = spawn([&] { return ends.second.receive().value(); });
        const Fiber<void> second = spawn([&] { (void)ends.second.receive(); });
        settle();
        first.cancel();
        EXPECT_TRUE(ends.first.trySend(7));
        EXPECT_EQ(first.join(), 7);
    });
}

TEST(Fairness, AFiberThatMustWaitForASourceDoesNotYieldFirst) {
    const auto body = [] {
        Source source = Source::inMemory();
        const Fiber<Result<void>> waiter = spawn([&] { return source.waitReadable(); });
        yield();
        EXPECT_EQ(theReactor().reactorStats().fibersHistogram[FiberState::Waiting], 1U);
    };
    inFiber(body, {.idlerInterval = 0ns}); // so that every turn is overdue
}

TEST(Fairness, SlowFibersThatEachGoOnToWaitLetTheLoopRunBetweenThem) {
    ManualClock clock;
    const auto body = [&] {
        Source never = Source::inMemory();
        Event start;
        int worked = 0;
        Scope fibers;
        for (int i = 0; i < 32; ++i) {
            fibers.spawn([&] {
                EXPECT_TRUE(start.wait());
                ++worked;
                drivenMicroseconds += 5000;
                clock.advance(5ms);
                EXPECT_TRUE(never.waitReadable());
            });
        }
        for (int i = 0; i < 1000; ++i) yield(); // quick turns let the batch grow to its limit

        int workedBeforeAlarm = 0;
        Alarm alarm{[&] { workedBeforeAlarm = worked; }};
        alarm.arm(1ms);
        start.set();
        while (workedBeforeAlarm == 0) yield();
        EXPECT_EQ(workedBeforeAlarm, 1);
    };
    inFiber(body, {.cycleCounter = drivenCounter, .clock = &clock});
}

TEST(Fairness, AFiberWhoseWaitsForASourceEndAtOnceStillLetsOthersRun) {
    bool otherRan = false;
    const auto triesBeforeAnotherRuns = [&](const std::function<void()>& tryToWait) {
        otherRan = false;
        oneshot([&] { otherRan = true; });
        int tries = 0;
        while (!otherRan && tries < 1000) {
            ++tries;
            tryToWait();
        }
        return tries;
    };
    inFiber([&] {
        Source never = Source::inMemory();
        const auto timeOut = [&] { EXPECT_EQ(errorOf(never.waitReadable(0ms)), std::errc::timed_out); };
        EXPECT_LE(triesBeforeAnotherRuns(timeOut), 32);

        int tries = 0;
        const auto beCancelled = [&] { EXPECT_THROW((void)never.waitReadable(), Cancelled); };
        const auto cancelledFiber = [&] {
            currentFiber().cancel();
            tries = triesBeforeAnotherRuns(beCancelled);
        };
        spawn(cancelledFiber).join();
        EXPECT_LE(tries, 32);
    });
}

} // namespace
} // namespace pinwheel::test
