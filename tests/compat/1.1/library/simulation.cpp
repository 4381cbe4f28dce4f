// Simulations, their hosts and their faults.

#include <pinwheel/sim.hpp>

#include <gtest/gtest.h>

#include <csignal>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Simulations, OptionsAndResult) {
    const SimulatedFaults faults{
        .connectionResets = 0.1, .lostDatagrams = 0.1, .duplicatedDatagrams = 0.1, .diskErrors = 0.1, .diskSize = 4096};
    const SimulationOptions options{.seed = 42,
                                    .faults = faults,
                                    .maxSteps = 1'000'000,
                                    .cpus = 2,
                                    .maxNetworkDelay = 1ms,
                                    .maxDiskDelay = 1ms,
                                    .stuckAfter = 1min,
                                    .logEvents = false};
    const auto body = [](Simulation& sim) {
        sim.setFaults({});
        sim.log("begun");
        EXPECT_TRUE(sim.seed() == 42 && sim.random() != sim.random() && sim.random(1) == 0);
        const SimulatedThread sleeper = sim.thread([&] { sim.sleepUntil(now() + 1h); });
        sleeper.join(2h).value();
    };
    const SimulationResult result = simulate(options, body);
    EXPECT_TRUE(result.failure.empty() && result.seed == 42 && result.elapsed >= 1h && result.steps > 0);
    EXPECT_TRUE(result.fingerprint == simulate(options, body).fingerprint);
}

TEST(Simulations, Hosts) {
    const SimulationResult result = simulate({.stuckAfter = 1min}, [](Simulation& sim) {
        const SimulatedHost db = sim.host("db", [] { Reactor{}.run([] { sleepFor(24h); }); });
        EXPECT_TRUE(db.name() == "db" && db.address(80).port() == 80 && db != sim.bodyHost());
        sim.partition(db, sim.bodyHost());
        sim.heal(db, sim.bodyHost());
        sim.heal();
        db.crash();
        EXPECT_FALSE(db.running());
        db.restart();
        sim.sleepFor(1s);
        db.signal(SIGKILL);
        db.join(1min).value();
    });
    EXPECT_TRUE(result.failure.empty());
}

TEST(Simulations, Explore) {
    const ExplorationOptions options{.seeds = 3, .firstSeed = 5, .simulation = {.stuckAfter = 1min}};
    const std::optional<SimulationResult> bad = explore(options, [](Simulation& sim) {
        if (sim.seed() == 6) sim.fail("six");
    });
    EXPECT_TRUE(bad.value().seed == 6 && bad.value().failure.contains("six"));
}
