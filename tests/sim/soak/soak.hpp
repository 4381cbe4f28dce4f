#pragma once

// The runtime's own promises, over many seeds. The suite runs a fixed few of each, and `tests/sim/soak/run` thousands.

#include "simulated.hpp"

#include <pinwheel/core/detail/text.hpp>

namespace pinwheel::test {

/// `PINWHEEL_SOAK_SEEDS`, or else `usual`.
[[nodiscard]] inline std::uint64_t seedsToSoak(std::uint64_t usual) {
    const char* text = secure_getenv("PINWHEEL_SOAK_SEEDS");
    return text != nullptr ? detail::parseNumber<std::uint64_t>(text).value() : usual;
}

/// The parameter is the number of shards.
class Soak : public testing::TestWithParam<unsigned> {
protected:
    /// Fails if any seed does, or makes the library log a warning.
    static void soak(const std::function<void(Simulation&, unsigned shards)>& scenario) {
        const unsigned shards = GetParam();
        const std::uint64_t usual = shards == 2 ? 40 : 128 / shards;
        const CapturedLog log;
        expectAllPass(seedsToSoak(usual), [&](Simulation& sim) {
            scenario(sim, shards);
            if (!log.lines().empty()) sim.fail("the log has: " + log.lines().front());
        });
    }
};

[[nodiscard]] inline unsigned randomShard(Simulation& sim) { return static_cast<unsigned>(sim.random(shardCount())); }

[[nodiscard]] inline bool oneIn(Simulation& sim, std::uint64_t count) { return sim.random(count) == 0; }

/// Often with rings so small that they fill.
[[nodiscard]] inline RuntimeOptions randomRuntime(Simulation& sim, unsigned shards) {
    RuntimeOptions options{.shards = shards};
    if (oneIn(sim, 2)) options.ringCapacity = 2;
    if (oneIn(sim, 2)) options.reactor.spinBeforeSleep = {};
    if (oneIn(sim, 4)) options.reactor.idlerInterval = 5us;
    return options;
}

/// In half the seeds it is always "main", since a program with no groups takes paths of its own.
[[nodiscard]] inline SchedulingGroup randomGroup(Simulation& sim) {
    if (sim.seed() % 2 == 0 || oneIn(sim, 2)) return SchedulingGroup::main();
    return oneIn(sim, 2) ? SchedulingGroup{"small", 5} : SchedulingGroup{"large", 500};
}

/// Goes on at once, yields, or sleeps a little. Fibers only.
inline void dawdle(Simulation& sim) {
    const std::uint64_t choice = sim.random(4);
    if (choice == 0) yield();
    if (choice == 1) sleepFor(randomDelay(sim, 1ms));
}

/// Runs `count` fibers of `work`, each on some shard and in some group, and waits for them all.
inline void runWorkers(Simulation& sim, unsigned count, const std::function<void()>& work) {
    Scope workers;
    for (unsigned i = 0; i < count; ++i) workers.spawn(randomGroup(sim), [&] { submitTo(randomShard(sim), work); });
    const Result<void> joined = workers.join();
    if (!joined) throw std::system_error{joined.error()};
}

/// In a quarter of the seeds, the network resets connections.
[[nodiscard]] inline bool maybeInjectResets(Simulation& sim) {
    const bool resets = oneIn(sim, 4);
    if (resets) sim.setFaults({.connectionResets = 0.02});
    return resets;
}

inline void checkAllClosed(Simulation& sim, const TcpServer& server) {
    check(sim, std::ranges::max(server.connections()) == 0, "a connection is still counted after the drain");
}

[[nodiscard]] inline ServerOptions randomServer(Simulation& sim) {
    ServerOptions options{.balancing = static_cast<Balancing>(sim.random(5)), .group = randomGroup(sim)};
    if (oneIn(sim, 4)) options.drainGrace = randomDelay(sim, 20ms);
    if (oneIn(sim, 4)) options.maxConnections = 1 + sim.random(3);
    return options;
}

} // namespace pinwheel::test
