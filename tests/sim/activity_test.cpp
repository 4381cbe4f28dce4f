// Activities' names are kept for the whole process, so they must not steer a run.

#include "simulated.hpp"

#include <pinwheel/shard/trace.hpp>

namespace pinwheel::test {
namespace {

/// Ten fibers that yield and call. With fewer names among them, the meter times other runs.
SimulationResult runWithNames(int names) {
    return simulate({.seed = 40}, [names](Simulation&) {
        Runtime{{.shards = 2}}.run([names] {
            const auto work = [] {
                for (int i = 0; i < 200; ++i) {
                    yield();
                    if (i % 50 == 0) submitTo(1, [] {});
                }
            };
            std::vector<Fiber<void>> fibers(10);
            for (int number = 0; Fiber<void> & fiber : fibers) {
                fiber = spawn("order " + std::to_string(number % names), work);
                ++number;
            }
            for (Fiber<void>& fiber : fibers) fiber.join();
        });
    });
}

TEST(SimulatedActivities, GiveTheSameRunIfTheirNamesMerge) {
    const SimulationResult apart = runWithNames(10);
    EXPECT_EQ(apart.failure, "");
    EXPECT_EQ(apart.fingerprint, runWithNames(1).fingerprint);
}

TEST(SimulatedActivities, CanBeTracedWhileShardsCallAndStop) {
    expectAllPass(20, [](Simulation&) {
        Runtime runtime{{.shards = 4}};
        const auto callForEver = [] {
            for (;;) {
                invokeOnAll([] {});
                sleepFor(1ms);
            }
        };
        runtime.submitTo(0, [&] { spawn(callForEver).detach(); });
        EXPECT_THAT(recordTrace(runtime, {.duration = 50ms, .maxEvents = 1}).value().toJson(), HasSubstr("reply"));
    });
}

} // namespace
} // namespace pinwheel::test
