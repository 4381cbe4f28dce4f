// Faults of the runtime that a simulation has found, each in a scenario that meets it within a few seeds.

#include "simulated.hpp"

namespace pinwheel::test {
namespace {

TEST(StopUnderSimulation, SparesTheChildrenOfCleanUpThatBeginsBeforeItsShardHasHeardOfTheStop) {
    expectAllPass(40, [](Simulation& sim) {
        Runtime runtime{{.shards = 2}};
        const auto work = [&] {
            const AtExit cleanUp{[&] {
                const CancelShield shield;
                const auto flush = [] { spawn([] { sleepFor(1s); }).join(); };
                EXPECT_FALSE(codeOf(flush));
                EXPECT_FALSE(codeOf([&] { submitTo(0, flush); }));
            }};
            waitForEver();
        };
        const SimulatedThread caller = sim.thread([&] {
            EXPECT_EQ(codeOf([&] { runtime.run([&] { submitTo(1, work); }); }), std::errc::operation_canceled);
        });
        sim.sleepFor(1s);
        // The request to stop reaches shard 1 behind these, and the cancellation from shard 0 overtakes it.
        for (int i = 0; i < 1000; ++i) runtime.postTo(1, [] {}).value();
        runtime.stop();
    });
}

} // namespace
} // namespace pinwheel::test
