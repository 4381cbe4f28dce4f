// Activities that change too often for each run to be timed.

#include "driven_activities.hpp"

namespace pinwheel::test {
namespace {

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

/// Bursts of work, between which the reactor sleeps.
struct DrivenBursts : DrivenActivities {
    void runBursts(int count, Duration gap, const std::function<void()>& burst) {
        Config config = withDrivenCounter();
        config.registerDefaultIdler = false;
        Event woken;
        const auto sleep = [&](Duration timeout) {
            if (timeout == Duration::zero()) return true;
            drivenCycles += static_cast<Cycles>(gap.count());
            woken.set();
            return true;
        };
        const auto body = [&] {
            theReactor().registerIdleCallback(sleep);
            for (int i = 0; i < count; ++i) {
                burst();
                woken.wait().value();
                woken.reset();
            }
        };
        run(body, config);
    }
    void workInScopes(const std::string& name, int count, Duration length) {
        const ActivityScope::Name interned{name};
        Duration& sum = done[name];
        for (int i = 0; i < count; ++i) {
            const ActivityScope scope{interned};
            work(length, sum);
        }
    }
};

TEST_F(DrivenBursts, AreExactWhileThereAreFewChangesOnAverage) {
    runBursts(50, 9ms, [&] {
        workInScopes("parse", 400, 1us);
        workInScopes("store", 400, 500ns);
    });
    expectTrueWithin(0);
}

TEST_F(DrivenBursts, HideNoShortRunsThatAlwaysComeLate) {
    for (const Duration gap : {200us, 4000us}) {
        done.clear();
        runBursts(1000, gap, [&] {
            workInScopes("parse", 1000, 300ns);
            workInScopes("store", 1000, 300ns);
        });
        expectTrueWithin(0.03);
    }
}

TEST_F(DrivenBursts, HideNoLongRunThatWasOnceShort) {
    int bursts = 0;
    runBursts(1000, 1ms, [&] {
        ++bursts;
        if (bursts == 1) workInScopes("report", 100, 0ns);
        workInScopes("item", 1000, 200ns);
        workInScopes("report", 1, 700us);
    });
    expectTrueWithin(0.03);
}

TEST_F(DrivenActivities, OfWhatTurnsSlowInAPauseGoToThat) {
    run([&] {
        const ActivityScope::Name other{"other work"};
        currentFiber().setName("turns slow");
        for (int i = 0; i < 5000; ++i) {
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

} // namespace
} // namespace pinwheel::test
