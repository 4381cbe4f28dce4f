// What a run that fails says, and that it is unwound.

#include "simulated.hpp"

#include <sys/eventfd.h>

#include <future>
#include <thread>

namespace pinwheel::test {
namespace {

using testing::AllOf;
using testing::Not;

/// Sets an environment variable while it lives.
struct SeedInEnvironment {
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs between two simulations
    explicit SeedInEnvironment(const char* text) { setenv("PINWHEEL_SEED", text, 1); }
    ~SeedInEnvironment() { unsetenv("PINWHEEL_SEED"); }
    // NOLINTEND(concurrency-mt-unsafe)
};

TEST(FailedRun, GivesTheExceptionsTextAndHowToReplayIt) {
    const auto throwOnAShard = [](Simulation&) {
        Runtime{}.run([] { submitTo(2, [] { throw std::runtime_error{"the sums differ"}; }); });
    };
    EXPECT_THAT(failureOf(throwOnAShard, {.seed = 42}),
                AllOf(HasSubstr("body/main threw: the sums differ"), HasSubstr("PINWHEEL_SEED=42")));

    const auto failOnAHost = [](Simulation& sim) {
        reactorHost(sim, "db", [] { File::open("/missing").value(); });
        sim.sleepFor(1h);
        ADD_FAILURE() << "the body went on";
    };
    EXPECT_THAT(failureOf(failOnAHost), AllOf(HasSubstr("db/main threw"), HasSubstr("No such file")));
    EXPECT_THAT(failureOf([](Simulation& sim) { const auto thread = sim.thread([] { throw 1; }); }),
                HasSubstr("body/thread-1 threw"));
    EXPECT_THAT(failureOf([](Simulation& sim) { sim.bodyHost().crash(); }), HasSubstr("\"body\" was crashed"));
}

TEST(FailedRun, ListsEachWaitingFiberOfADeadlockAndUnwindsTheOtherHostsFirst) {
    std::vector<std::string> unwound;
    const std::string failure = failureOf([&](Simulation& sim) {
        const AtExit body{[&] { unwound.emplace_back("body"); }};
        const SimulatedHost db = sim.host("db", [&] {
            Runtime{{.shards = 2}}.run([&] {
                const AtExit main{[&] { unwound.emplace_back("db"); }};
                currentFiber().setName("flusher");
                submitTo(1, [] {
                    Mutex mutex;
                    const std::lock_guard held{mutex};
                    std::vector<Fiber<void>> writers;
                    for (int i = 0; i < 3; ++i) writers.push_back(spawn("writer", [&] { mutex.lock(); }));
                    writers[0].join();
                });
            });
        });
        db.join().value();
    });
    EXPECT_THAT(failure, AllOf(HasSubstr("deadlock"), HasSubstr("body/main waits for SimulatedHost::join"),
                               Not(HasSubstr("could not be unwound")),
                               HasSubstr("db/pinwheel-0: fiber \"flusher\" waits for submitTo"),
                               HasSubstr("db/pinwheel-1: fiber \"writer\" waits for mutex (3 such fibers)")));
    EXPECT_THAT(unwound, ElementsAre("db", "body"));
}

TEST(FailedRun, UnwindsOrdinaryThreadsFromTheirWaitsUnlessTheyAreShielded) {
    bool cleanUpWaited = false;
    const std::string failure = failureOf([&](Simulation& sim) {
        const auto [sender, receiver] = threadChannel<int>(1);
        const auto receiveForEver = [&] {
            for (;;) (void)receiver.receive();
        };
        const SimulatedThread helped = sim.thread([&] { inFiber([&] { offload(receiveForEver); }); });
        try {
            receiveForEver();
        } catch (const Cancelled&) {
            const CancelShield shield;
            cleanUpWaited = errorOf(receiver.receive(1s)) == std::errc::timed_out;
        }
    });
    EXPECT_THAT(failure, AllOf(HasSubstr("waits for offload"), HasSubstr("pinwheel-helper waits for another thread"),
                               Not(HasSubstr("could not be unwound"))));
    EXPECT_TRUE(cleanUpWaited);
}

TEST(FailedRun, SaysThatItPassedItsLimitOfSteps) {
    const auto spinForEver = [](Simulation&) {
        Runtime{{.shards = 2}}.run([] {
            currentFiber().setName("spinner");
            for (;;) yield();
        });
    };
    const SimulationResult result = simulate({.maxSteps = 10'000}, spinForEver);
    EXPECT_THAT(result.failure, AllOf(HasSubstr("limit of 10000 steps"), HasSubstr("\"spinner\" is runnable")));
    EXPECT_LT(result.steps, 11'000U);
}

TEST(FailedRun, PassesItsLimitAtTheSameStepInALoopThatNeverSwitches) {
    const auto spinOnTheClock = [](Simulation&) {
        const Deadline end = 100ms;
        while (now() < end.when()) continue;
    };
    const SimulationResult result = simulate({.maxSteps = 1000}, spinOnTheClock);
    EXPECT_THAT(result.failure, HasSubstr("limit of 1000 steps"));
    EXPECT_EQ(result.steps, 1001U);
}

TEST(FailedRun, KeepsAnExceptionWhoseUnwindingDeadlocks) {
    const std::string failure = failureOf([](Simulation& sim) {
        const auto [sender, receiver] = threadChannel<int>(1);
        const SimulatedThread consumer = sim.thread([&] { (void)receiver.receive(); });
        throw std::runtime_error{"the real cause"};
    });
    EXPECT_THAT(failure,
                AllOf(HasSubstr("while an exception unwinds it"), HasSubstr("body/main threw: the real cause")));
}

TEST(FailedRun, RefusesARealRuntimeAndLeavesItSound) {
    Runtime real{unpinned(1)};
    EXPECT_THAT(failureOf([&](Simulation&) { real.run([] {}); }), HasSubstr("a real Runtime cannot be used"));
    EXPECT_EQ(real.run(thisShard), 0U);
}

TEST(FailedRun, NamesAThreadOfTheUsersOwnThatWokeAReactorAndHasGone) {
    const std::string failure = failureOf([](Simulation& sim) {
        Runtime runtime;
        const ReactorHandle handle = runtime.run([] { return theReactor().handle(); });
        sim.sleepFor(1s);
        std::thread{[&] { handle.oneshot([] {}).value(); }}.join();
        sim.sleepFor(1s);
    });
    EXPECT_THAT(failure, HasSubstr("a real thread"));
}

TEST(FailedRun, KeepsTheBodysVariablesWhileAnotherHostIsStuckOnThem) {
    std::vector<std::string> events;
    const auto body = [&](Simulation& sim) {
        const AtExit locals{[&] { events.emplace_back("the body ends"); }};
        std::promise<void> promise;
        sim.host("stuck", [&] {
            promise.get_future().wait();
            events.emplace_back("the host ends");
        });
        sim.host("rescuer", [&] {
            const AtExit rescue{[&] { promise.set_value(); }};
            sim.sleepUntil({});
        });
        sim.sleepUntil({});
    };
    EXPECT_THAT(failureOf(body, {.stuckAfter = 500ms}), HasSubstr("stuck/main is blocked"));
    EXPECT_THAT(events, ElementsAre("the host ends", "the body ends"));
}

TEST(FailedRun, CanBeAskedForFromAHandler) {
    const std::string failure = failureOf([](Simulation& sim) {
        Runtime{}.run([&] {
            postTo(3, [&] { sim.fail("a negative balance"); }).value();
            waitForEver();
        });
    });
    EXPECT_THAT(failure, AllOf(HasSubstr("pinwheel-3 failed the run: a negative balance"), Not(HasSubstr("deadlock"))));
}

TEST(FailedRun, NamesARealDescriptor) {
    const detail::Descriptor real{eventfd(0, EFD_NONBLOCK)};
    const auto registerIt = [&](Simulation&) { inFiber([&] { EXPECT_FALSE(registerSource(real.get())); }); };
    EXPECT_THAT(failureOf(registerIt), HasSubstr("the real descriptor " + std::to_string(real.get())));
}

TEST(FailedRun, NamesAThreadOfTheUsersOwn) {
    std::promise<void> mayEnd;
    std::thread own;
    const std::string failure = failureOf([&](Simulation& sim) {
        own = std::thread{[&] { mayEnd.get_future().wait(); }};
        sim.sleepFor(1s);
    });
    EXPECT_THAT(failure, HasSubstr("\"body\" started a real thread"));
    EXPECT_EQ(failureOf([](Simulation& sim) { sim.sleepFor(1s); }), "");
    mayEnd.set_value();
    own.join();
}

TEST(FailedRun, NamesAThreadThatBlocksForRealAndStillUnwinds) {
    bool gotTheResult = false;
    const auto waitForAFuture = [&](Simulation&) {
        Runtime runtime;
        gotTheResult = runtime.submitAsync(1, [] { return true; }).get();
    };
    EXPECT_THAT(failureOf(waitForAFuture, {.stuckAfter = 200ms}),
                AllOf(HasSubstr("body/main is blocked in a real system call"), HasSubstr("std::future"),
                      Not(HasSubstr("could not be unwound"))));
    EXPECT_TRUE(gotTheResult);
}

TEST(FailedRun, NamesAFiberThatSpinsWithoutASwitchAndStillUnwinds) {
    const auto spinOnAFlag = [](Simulation&) {
        std::atomic<bool> flag = false;
        Runtime{}.run([&] {
            currentFiber().setName("spinner");
            tryPostTo(1, [&] { flag = true; }).value();
            while (!flag) continue;
        });
    };
    EXPECT_THAT(failureOf(spinOnAFlag, {.stuckAfter = 200ms}),
                AllOf(HasSubstr("pinwheel-0, in fiber \"spinner\", spins"), Not(HasSubstr("could not be unwound"))));
}

TEST(FailedRunDeathTest, LeavesBehindWhatCannotBeUnwoundAndSaysSo) {
    const auto shieldedDeadlock = [](Simulation&) {
        inFiber([] {
            currentFiber().setName("stubborn");
            const CancelShield shield;
            waitForEver();
        });
    };
    const auto spinForEver = [](Simulation&) {
        const std::atomic<bool> never = false;
        while (!never) continue;
    };
    const auto throwInCleanUp = [](Simulation& sim) {
        const SimulatedHost db = reactorHost(sim, "db", [] {
            const File file = File::open("/tmp/file", File::Mode::ReadWrite).value();
            const AtExit cleanUp{[&] { file.sync().value(); }};
            waitForEver();
        });
        sim.sleepFor(1s);
        db.crash();
    };
    const auto drawForEver = [](Simulation& sim) {
        for (;;) (void)sim.random();
    };
    const auto runAllAndThenAnother = [&] {
        std::cerr << failureOf(shieldedDeadlock) << failureOf(spinForEver, {.stuckAfter = 100ms});
        std::cerr << failureOf(drawForEver, {.stuckAfter = 50ms}) << failureOf(throwInCleanUp);
        std::cerr << "then [" << failureOf([](Simulation&) { Runtime{}.run(yield); }) << "]";
        std::_Exit(0);
    };
    EXPECT_EXIT(runAllAndThenAnother(), testing::ExitedWithCode(0),
                "deadlock.*could not be unwound.*stubborn.*spins.*could not be unwound.*is stuck.*"
                "spins.*db/main called std::terminate .*Input/output error.*then \\[\\]");
}

TEST(FailedRunDeathTest, GivesTheSeedWhenTheProgramEnds) {
    const auto misuse = [](Simulation&) {
        Runtime runtime;
        runtime.postTo(1, [] { sleepFor(1s); }).value();
    };
    EXPECT_DEATH((void)simulate({.seed = 77}, misuse), "outside a fiber.*sim:pinwheel-1.*PINWHEEL_SEED=77");
    const auto fault = [](Simulation&) { Runtime{}.run([] { (void)raise(SIGSEGV); }); };
    EXPECT_DEATH((void)simulate({.seed = 78}, fault), "PINWHEEL_SEED=78");
    const auto abortInCleanUp = [](Simulation& sim) {
        sim.host("db", [&] {
            const AtExit cleanUp{[] { std::abort(); }};
            sim.sleepFor(1h);
        });
        sim.sleepFor(1s);
    };
    EXPECT_DEATH((void)simulate({.seed = 79}, abortInCleanUp), "PINWHEEL_SEED=79.*had been crashed");
}

TEST(Explore, GivesTheFirstSeedThatFailsAndRunsItTwice) {
    std::vector<std::uint64_t> seeds;
    const auto failFromTwelve = [&](Simulation& sim) {
        seeds.push_back(sim.seed());
        if (sim.seed() >= 12) throw std::runtime_error{"too high"};
    };
    EXPECT_FALSE(explore({.seeds = 2, .firstSeed = 10}, failFromTwelve));
    const std::optional<SimulationResult> bad = explore({.seeds = 9, .firstSeed = 11}, failFromTwelve);
    ASSERT_TRUE(bad);
    EXPECT_EQ(bad->seed, 12U);
    EXPECT_THAT(bad->failure, Not(HasSubstr("second run")));
    EXPECT_THAT(seeds, ElementsAre(10, 11, 11, 12, 12));
}

TEST(Explore, SaysIfAFailureDoesNotReplay) {
    int runs = 0;
    const auto leanOnTheLastRun = [&](Simulation& sim) {
        ++runs;
        for (int i = 0; i < runs; ++i) sim.sleepFor(1s);
        throw std::runtime_error{"always"};
    };
    EXPECT_THAT(explore({}, leanOnTheLastRun)->failure,
                HasSubstr("A second run of this seed differed, and failed too"));
}

TEST(Explore, RunsOnlyTheSeedInTheEnvironmentWithALogThatChangesNothing) {
    const auto body = [](Simulation& sim) {
        onShards(2, [&] {
            auto [client, server] = connectedPair();
            EXPECT_TRUE(client.writeAll("x") && File::open("/tmp/a", File::Mode::ReadWrite)->sync());
            sim.log("my own\nline");
        });
        throw std::runtime_error{"at the end"};
    };
    const SeedInEnvironment seed{" 31\r\n"};
    testing::internal::CaptureStderr();
    const std::optional<SimulationResult> bad = explore({}, body);
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                AllOf(HasSubstr("body/pinwheel-1 runs"), HasSubstr("sends on 127.0.0.1:"),
                      HasSubstr("syncs /tmp/a: ok"), HasSubstr("body/pinwheel-0: my own\\nline"),
                      HasSubstr("the run fails")));
    EXPECT_EQ(bad->fingerprint, simulate({.seed = 31}, body).fingerprint);

    const SeedInEnvironment malformed{"3l"};
    EXPECT_THAT(messageOf([&] { return explore({}, body); }), HasSubstr("PINWHEEL_SEED is \"3l\""));
}

} // namespace
} // namespace pinwheel::test
