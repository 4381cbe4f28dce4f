// How busy time is divided among activities.

#include <support/activities.hpp>
#include <support/driven_time.hpp>

#include <map>
#include <thread>

namespace pinwheel::test {
namespace {

/// The test says how long each piece of work takes, so the true division is known.
struct DrivenActivities : testing::Test {
    void run(const std::function<void()>& body) {
        Reactor reactor{withDrivenCounter()};
        reactor.run(body);
        measured = reactor.activityStats();
        busy = Duration{reactor.reactorStats().busyCycles};
    }
    void workAs(const std::string& name, Duration length) { work(length, done[name]); }
    [[nodiscard]] Fiber<void> spawnYielder(const std::string& name, Duration step) {
        return spawn(name, [=, this] {
            for (;;) {
                workAs(name, step);
                yield();
            }
        });
    }
    void yieldFor(Duration length) const {
        const Cycles end = drivenCycles + static_cast<Cycles>(length.count());
        while (drivenCycles < end) yield();
    }
    void expectTrueWithin(double share) {
        const double tolerance = share * static_cast<double>(busy.count()) + 1;
        for (const auto& [name, length] : done)
            EXPECT_NEAR(inNanoseconds(busyOf(measured, name)), inNanoseconds(length), tolerance) << name;
        EXPECT_EQ(busyOfAll(measured), busy);
    }
    [[nodiscard]] static double inNanoseconds(Duration length) { return static_cast<double>(length.count()); }

    std::map<std::string, Duration> done;
    std::vector<ReactorStats::Activity> measured;
    Duration busy{};
};

TEST_F(DrivenActivities, AreExactForEachKindOfWork) {
    run([&] {
        currentFiber().setName("fiber");
        Alarm alarm{[&] {
            const ActivityScope scope{"alarm"};
            workAs("alarm", 70us);
        }};
        for (int i = 0; i < 100; ++i) {
            workAs("fiber", 10us);
            const ActivityScope scope{"scope"};
            workAs("scope", 20us);
            oneshot([&] { workAs("scope", 5us); });
            spawn([&] { workAs("scope", 1us); }).join();
            alarm.arm(0s);
            while (alarm.armed()) yield();
        }
    });
    expectTrueWithin(0);
    EXPECT_EQ(measured.front().name, "alarm");
    EXPECT_NEAR(measured.front().busyRatio(), 70.0 / 106, 1e-9);
}

struct SlowCallback {
    bool operator()(Duration /*timeout*/) const {
        work(30us, *done);
        return false;
    }
    Duration* done;
};

TEST_F(DrivenActivities, GiveAnIdlerItsOwnTime) {
    Duration polled{};
    run([&] {
        theReactor().registerIdleCallback(SlowCallback{&polled});
        const Fiber<void> worker = spawnYielder("worker", 10us);
        yieldFor(10ms);
    });
    expectTrueWithin(0);
    EXPECT_GT(polled, 0ns);
    EXPECT_THAT(measured.back().name, HasSubstr("SlowCallback"));
    EXPECT_EQ(measured.back().busy, polled);
}

TEST_F(DrivenActivities, OfShortRunsAreEstimatedFromASample) {
    run([&] {
        const std::array fibers{spawnYielder("long", 600ns), spawnYielder("middle", 300ns),
                                spawnYielder("short", 50ns)};
        yieldFor(30ms);
    });
    expectTrueWithin(0.01);
}

TEST_F(DrivenActivities, OfShortScopesAreEstimatedFromASample) {
    run([&] {
        const ActivityScope::Name parse{"parse"};
        const ActivityScope::Name store{"store"};
        for (int i = 0; i < 50'000; ++i) {
            const ActivityScope outer{parse};
            workAs("parse", 100ns);
            if (i % 3 != 0) continue;
            const ActivityScope inner{store};
            workAs("store", 900ns);
            maybeYield();
        }
    });
    expectTrueWithin(0.01);
}

TEST_F(DrivenActivities, OfScopesInALoopThatNeverYieldsAreEstimatedToo) {
    for (const Duration step : {50ns, 500ns, 2000ns}) {
        done.clear();
        run([&] {
            const auto workInScope = [&](const char* name, Duration length) {
                const ActivityScope scope{name};
                workAs(name, length);
            };
            for (int i = 0; i < 50'000; ++i) {
                workInScope("parse", 3 * step);
                workInScope("store", step);
            }
        });
        expectTrueWithin(0.01);
    }
}

TEST_F(DrivenActivities, OfRareLongRunsAreNotLostAmongShortOnes) {
    for (const Duration period : {1ms, 10ms}) {
        done.clear();
        run([&] {
            const std::array storm{spawnYielder("storm", 400ns), spawnYielder("storm", 400ns)};
            Event due;
            const Fiber<void> waiter = spawn("waiter", [&] {
                for (;;) {
                    due.wait().value();
                    due.reset();
                    workAs("waiter", period / 20);
                }
            });
            for (int i = 0; i < 10; ++i) {
                yieldFor(period / 4);
                spawn("new fiber", [&] { workAs("new fiber", period / 10); }).detach();
                yieldFor(period / 4);
                due.set();
                yieldFor(period / 4);
                const ActivityScope scope{"scope"};
                workAs("scope", period * 15 / 100);
            }
        });
        expectTrueWithin(0.001);
    }
}

TEST_F(DrivenActivities, OfWhatTurnsSlowInAPauseGoToThat) {
    run([&] {
        const ActivityScope::Name other{"other work"};
        currentFiber().setName("turns slow");
        for (int i = 0; i < 1000; ++i) {
            workAs("turns slow", 10ns);
            const ActivityScope scope{other};
            workAs("other work", 10ns);
        }
        workAs("turns slow", 1s);
    });
    expectTrueWithin(0.0001);
}

thread_local constinit std::uint64_t counterReadings = 0;

TEST(ActivityStats, ReadTheCounterForFewOfManyShortRuns) {
    Config config = withDrivenCounter();
    config.cycleCounter.read = []() noexcept {
        ++counterReadings;
        return drivenCycles;
    };
    const auto yieldOften = [] {
        Duration done{};
        for (int i = 0; i < 200'000; ++i) {
            work(20ns, done);
            yield();
        }
    };
    inFiber(
        [&] {
            Fiber<void> other = spawn("other", yieldOften);
            yieldOften();
            other.join();
        },
        config);
    EXPECT_LT(counterReadings, 400'000U / 25); // the loop itself takes one for each 64
}

TEST(ActivityStats, ShowInTheMiddleOfALongComputation) {
    Reactor reactor;
    reactor.run([&] {
        const ActivityScope scope{"stuck"};
        std::jthread{[&] {
            const std::vector<ReactorStats::Activity> before = reactor.activityStats();
            std::this_thread::sleep_for(20ms);
            const std::vector<ReactorStats::Activity> after = reactor.activityStats();
            EXPECT_GE(busyOf(after, "stuck") - busyOf(before, "stuck"), 19ms);
        }};
    });
}

TEST(ActivityStats, NeverGoBackAndAddUpToTheBusyTime) {
    inFiber([] {
        Scope workers;
        for (const char* name : {"first", "second"}) {
            workers.spawn([name] {
                for (;;) {
                    const ActivityScope scope{name};
                    for (int i = 0; i < 1000; ++i) yield();
                    sleepFor(1us);
                }
            });
        }
        offload([liveStats = detail::sharedLiveStats()] {
            detail::FullSnapshot last = liveStats->fullSnapshot();
            for (int i = 0; i < scaled(5000); ++i) {
                detail::FullSnapshot next = liveStats->fullSnapshot();
                for (const ReactorStats::Activity& each : last.activities)
                    ASSERT_GE(busyOf(next.activities, each.name), each.busy);
                constexpr double rounding = 10;
                ASSERT_NEAR(static_cast<double>(busyOfAll(next.activities).count()),
                            1e9 * next.reactor.seconds(next.reactor.busyCycles), rounding);
                last = std::move(next);
            }
        });
    });
}

} // namespace
} // namespace pinwheel::test
