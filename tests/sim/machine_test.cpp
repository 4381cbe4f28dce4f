// The simulated machine: threads, time, CPUs, signals and groups.

#include "simulated.hpp"

#include <pinwheel/core/wall_clock.hpp>

#include <csignal>
#include <set>

namespace pinwheel::test {
namespace {

/// Of a reactor whose only work is to sleep 100 times, for less than it may spin.
std::uint64_t sleepsOfAQuickTimer(const Config& config) {
    std::uint64_t sleeps = 0;
    EXPECT_EQ(failureOf([&](Simulation&) {
                  Reactor reactor{config};
                  reactor.run([] {
                      for (int i = 0; i < 100; ++i) sleepFor(40us);
                  });
                  sleeps = reactor.reactorStats().numSleeps;
              }),
              "");
    return sleeps;
}

TEST(SimulatedTime, AReactorSleepsTowardsItsTimersUnlessToldToSpinForLonger) {
    EXPECT_GE(sleepsOfAQuickTimer({}), 85U);
    EXPECT_LE(sleepsOfAQuickTimer({.spinBeforeSleep = 1ms}), 5U);
}

TEST(SimulatedTime, JumpsOverASleepAndNeverEndsOneEarly) {
    const SimulationResult result = simulate({}, [](Simulation& sim) {
        const auto day = std::chrono::floor<std::chrono::days>(wallClockNow());
        Runtime runtime{{.shards = 4}};
        runtime.run([&] {
            const Clock::time_point start = now();
            invokeOnAll([] { sleepFor(24h); });
            sim.sleepFor(1h);
            EXPECT_GE(now() - start, 25h);
        });
        sim.sleepFor(1h);
        EXPECT_EQ(std::chrono::floor<std::chrono::days>(wallClockNow()) - day, 24h);
        EXPECT_GT(runtime.utilization().total.sleepRatio(), 0.999);
    });
    EXPECT_EQ(result.failure, "");
    EXPECT_GE(result.elapsed, 26h);
    EXPECT_LT(result.elapsed, 26h + 1s);
    EXPECT_LT(result.steps, 2000U);
}

TEST(SimulatedTime, PassesWhileCodeComputesOrBusyWaits) {
    expectAllPass(10, [](Simulation&) {
        Runtime runtime{{.shards = 2}};
        runtime.run([] {
            bool isDue = false;
            Alarm alarm{[&] { isDue = true; }};
            alarm.arm(2ms);
            while (!isDue) maybeYield();

            std::atomic<bool> hasArrived = false;
            postTo(1, [&] { hasArrived = true; }).value();
            while (!hasArrived) yield();
        });
        EXPECT_GT(runtime.utilization().shards[0].stats.busyRatio(), 0.05);

        Reactor{{.registerDefaultIdler = false}}.run([] { sleepFor(1h); });
        Reactor busyWaiting;
        busyWaiting.registerIdleCallback([](Duration) { return true; });
        busyWaiting.run([] { sleepFor(1ms); });
    });
}

TEST(SimulatedTime, ReplacesTheCounterOfAConfigThatWasMadeOutside) {
    const RuntimeOptions madeOutside{.shards = 2};
    const auto body = [&](Simulation&) {
        Runtime runtime{madeOutside};
        runtime.run([] { submitTo(1, [] { sleepFor(1h); }); });
        const ReactorStats stats = runtime.utilization().shards[1].stats;
        EXPECT_NEAR(stats.seconds(stats.totalCycles), 3600, 1);
    };
    EXPECT_EQ(simulate({}, body).fingerprint, simulate({}, body).fingerprint);
}

TEST(SimulatedMachine, HasTheCpusThatAreAskedForAndNoEnvironment) {
    setenv("PINWHEEL_SHARDS", "1", 1); // NOLINT(concurrency-mt-unsafe): there is one thread
    const auto body = [](Simulation&) {
        EXPECT_EQ(Topology::detect().cpus.size(), 3U);
        EXPECT_EQ(Runtime{}.shardCount(), 3U);
        EXPECT_EQ(Runtime{{.shards = 64}}.plan().shards.at(63)->id, 63U);
        EXPECT_EQ(Runtime{{.cpus = "90-91"}}.plan().shards.at(1)->id, 91U);
        EXPECT_EQ((Runtime{{.shards = 5, .keepFree = "0,1"}}.plan().shards.at(4)->id), 6U);
    };
    expectAllPass(1, body, {.cpus = 3});
    unsetenv("PINWHEEL_SHARDS"); // NOLINT(concurrency-mt-unsafe): likewise
}

TEST(SimulatedThreads, MakeEveryBlockingCallOfTheLibrary) {
    expectAllPass(40, [](Simulation& sim) {
        Runtime runtime{{.shards = 3}};
        auto [sender, receiver] = threadChannel<int>(1);
        const SimulatedThread producer = sim.thread([&] {
            for (int i = 0; i < 5; ++i)
                sender.send(runtime.submitTo(2, [i] { return offload([i] { return i; }); })).value();
        });
        for (int i = 0; i < 5; ++i) EXPECT_EQ(receiver.receive(), i);
        EXPECT_EQ(errorOf(runtime.submitTo(1, waitForEver, 1s)), std::errc::timed_out);

        Promise<int> promise;
        Future<int> future = promise.future();
        EXPECT_EQ(errorOf(future.receive(1min)), std::errc::timed_out);
        runtime.postTo(1, [&] { promise.setValue(7); }).value();
        EXPECT_EQ(future.receive(), 7);

        const SimulatedThread firstWaiter = sim.thread([&] { runtime.wait(); });
        const SimulatedThread secondWaiter = sim.thread([&] { runtime.wait(); });
        EXPECT_EQ(errorOf(firstWaiter.join(1s)), std::errc::timed_out);
        runtime.stop();
    });
}

TEST(SimulatedThreads, TakeAFunctionWhoseMovesUseTheLibrary) {
    struct ReadsTheClock {
        ReadsTheClock() = default;
        ReadsTheClock(ReadsTheClock&&) noexcept { (void)now(); }
        void operator()() const {}
    };
    expectAllPass(1, [](Simulation& sim) { EXPECT_TRUE(sim.thread(ReadsTheClock{}).join(1s)); });
}

TEST(SimulatedThreads, KeepTheMeaningOfThreadLocalToTheirEnd) {
    struct PerThread {
        ~PerThread() { *endedAt = now(); }
        Clock::time_point* endedAt = nullptr;
    };
    expectAllPass(10, [](Simulation& sim) {
        std::array<Clock::time_point, 3> ends{};
        sim.sleepFor(100'000h);
        const Clock::time_point start = now();
        Runtime{{.shards = 3}}.run([&] {
            invokeOnAll([&] {
                thread_local PerThread own;
                EXPECT_EQ(own.endedAt, nullptr);
                own.endedAt = &ends[thisShard()];
            });
        });
        for (const Clock::time_point end : ends) EXPECT_GT(end, start);
    });
}

TEST(SimulatedThreads, NeverSwitchInACallThatCannotWait) {
    expectAllPass(20, [](Simulation&) {
        std::mutex mutex;
        auto [sender, receiver] = threadChannel<int>(100);
        Runtime{{.shards = 4}}.run([&] {
            invokeOnAll([&] {
                for (int i = 0; i < 10; ++i) {
                    yield();
                    const std::unique_lock lock{mutex, std::try_to_lock};
                    EXPECT_TRUE(lock.owns_lock());
                    EXPECT_TRUE(sender.trySend(i) && tryPostTo((thisShard() + 1) % 4, [] {}));
                    EXPECT_GT(theRuntime().utilization().seconds(), 0);
                }
            });
        });
    });
}

TEST(SimulatedAdminServer, ServesItsPages) {
    expectAllPass(5, [](Simulation&) {
        Runtime runtime{{.shards = 2}};
        const AdminServer admin{runtime, anyHost(9180)};
        runtime.run([&] {
            sleepFor(3s);
            for (const std::string page : {"/stats", "/metrics", "/fibers"}) {
                TcpStream client = TcpStream::connect("localhost:9180").value();
                client.writeAll("GET " + page + " HTTP/1.0\r\n\r\n").value();
                EXPECT_THAT(readUpTo(client), testing::AllOf(HasSubstr("200 OK"), HasSubstr("01 Jan 2030 00:00:03")));
            }
        });
    });
}

TEST(SimulatedSignals, AreCaughtOrDoWhatTheyWouldByDefault) {
    expectAllPass(10, [](Simulation& sim) {
        std::vector<int> caught;
        int ticks = 0;
        const SimulatedHost host = reactorHost(sim, "server", [&] {
            Signals signals{SIGHUP};
            EXPECT_THAT(messageOf([] { Signals{SIGHUP}; }), HasSubstr("received elsewhere"));
            EXPECT_THAT(messageOf([] { Signals{SIGKILL}; }), HasSubstr("not a signal that can be caught"));
            for (;; ++ticks) {
                if (const Result<int> number = signals.receive(100ms)) caught.push_back(*number);
            }
        });
        sim.sleepFor(1s);
        host.signal(SIGWINCH);
        host.signal(SIGSTOP);
        const int ticksAtPause = ticks;
        host.signal(SIGHUP);
        sim.sleepFor(1min);
        EXPECT_EQ(ticks, ticksAtPause);

        host.signal(SIGCONT);
        EXPECT_EQ(errorOf(host.join(1s)), std::errc::timed_out);
        EXPECT_THAT(caught, ElementsAre(SIGHUP));
        host.signal(SIGTERM);
        EXPECT_FALSE(host.running());
        EXPECT_TRUE(host.join(1s));
        EXPECT_THROW(host.signal(0), std::invalid_argument);
    });
}

TEST(SimulatedGroups, BelongToOneHost) {
    const SchedulingGroup outside{"simulated outside", 7};
    expectAllPass(3, [&](Simulation& sim) {
        const auto main = [&](unsigned shares) {
            const SchedulingGroup group{"simulated", shares};
            EXPECT_EQ(group.shares(), shares);
            EXPECT_EQ(outside.shares(), 7U);
            outside.setShares(shares);
            SchedulingGroup::main().setShares(shares);
            Runtime runtime{{.shards = 2}};
            runtime.run([&] { EXPECT_EQ(runIn(group, [] { return submitTo(1, currentGroup); }), group); });
            EXPECT_EQ(runtime.utilization().groups().size(), 3U);
        };
        sim.host("one", [&] { main(10); }).join().value();
        sim.host("other", [&] { main(20); }).join().value();
    });
    EXPECT_EQ(outside.shares(), 7U);
    EXPECT_EQ(SchedulingGroup::main().shares(), 100U);
}

TEST(SimulatedGroups, InAStaticSteerTheFirstRunAsTheyDoLaterOnes) {
    Utilization view;
    const auto body = [&](Simulation&) {
        static const SchedulingGroup background{"simulated static", 20};
        Runtime runtime{{.shards = 2}};
        runtime.run([] {
            const auto compute = [] {
                for (;;) maybeYield();
            };
            const Fiber<void> early = spawn(compute);
            sleepFor(1ms);
            const Fiber<void> late = spawn(background, compute);
            sleepFor(20ms);
        });
        view = runtime.utilization();
    };
    const std::uint64_t first = simulate({.seed = 5}, body).fingerprint;
    EXPECT_EQ(failureOf([](Simulation&) { SchedulingGroup{"simulated other", 1}.setShares(2); }), "");
    EXPECT_EQ(simulate({.seed = 5}, body).fingerprint, first);

    const std::vector<SchedulingGroupStats> groups = view.groups();
    ASSERT_EQ(groups.size(), 2U);
    EXPECT_EQ(groups[1].name, "simulated static");
    EXPECT_NEAR(1.0 * groups[0].busy / groups[1].busy, 5, 1.5);
}

TEST(SimulationOptions, ThatAreOutOfRangeAreRefusedByName) {
    const auto refusal = [](const SimulationOptions& options) {
        return messageOf<std::invalid_argument>([&] { return simulate(options, [](Simulation&) {}); });
    };
    EXPECT_THAT(refusal({.faults = {.diskErrors = 5}}), HasSubstr("diskErrors is 5; it must be a chance from 0 to 1"));
    EXPECT_THAT(refusal({.faults = {.lostDatagrams = std::nan("")}}), HasSubstr("lostDatagrams is nan"));
    EXPECT_THAT(refusal({.maxSteps = 0}), HasSubstr("maxSteps is 0"));
    EXPECT_THAT(refusal({.cpus = 0}), HasSubstr("cpus is 0"));
    EXPECT_THAT(refusal({.maxDiskDelay = -1s}), HasSubstr("maxDiskDelay"));
    EXPECT_THAT(messageOf([] { return explore({.simulation = {.seed = 9}}, [](Simulation&) {}); }),
                HasSubstr("firstSeed"));

    expectAllPass(1, [](Simulation& sim) {
        sim.host("db", [] {});
        for (const char* name : {"", "a b", "db:80", "DB", "10.0.0.9", "localhost", "body"}) {
            EXPECT_THROW(sim.host(name, [] {}), std::invalid_argument) << name;
        }
        EXPECT_THROW(sim.partition(sim.bodyHost(), sim.bodyHost()), std::invalid_argument);
        EXPECT_THAT(messageOf([] { return simulate({}, [](Simulation&) {}); }), HasSubstr("inside a simulation"));
    });
}

TEST(Simulation, LetsWhatItMadeOutliveIt) {
    ReactorHandle handle;
    std::optional<File> file;
    const auto body = [&](Simulation&) {
        Runtime runtime{{.shards = 2}};
        runtime.run([&] {
            handle = theReactor().handle(); // which closes the last run's eventfd
            file = File::open("/tmp/file", File::Mode::ReadWrite).value();
            submitTo(1, [] { sleepFor(1s); });
            EXPECT_TRUE(file->writeAt(0, "x") && file->tryLock());
        });
    };
    expectAllPass(5, body);
    EXPECT_EQ(errorOf(handle.shutdown()), Error::Stopped);
    inFiber([&] { EXPECT_FALSE(file->sync()); });
}

} // namespace
} // namespace pinwheel::test
