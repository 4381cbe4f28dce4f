// Far more shards than cores.

#include "support.hpp"

namespace {

using namespace pinwheel;

/// The time is that of the start; the memory is read after every shard has filled its ring to every other.
void startMany(benchmark::State& state) {
    while (state.KeepRunning()) {
        const Clock::time_point start = Clock::now();
        Runtime runtime{{.shards = 256, .pin = false}};
        state.SetIterationTime(std::chrono::duration<double>{Clock::now() - start}.count());
        runtime.run([] {
            invokeOnAll([] {
                for (int round = 0; round < 16; ++round) invokeOnAll([] {});
            });
        });
        state.counters["residentMiB"] = bench::residentBytes() / (1 << 20);
    }
}
BENCHMARK(startMany)->Name("memory/256shards")->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);

/// Shards 0 and 1 have a core each. The others have all talked to both, and are now silent.
void roundTripAmong(benchmark::State& state) {
    const Plan plan = planPlacement(Topology::detect(), {});
    if (plan.shards.size() < 2) {
        state.SkipWithError("needs two CPUs");
        return;
    }
    Runtime{{.shards = static_cast<unsigned>(state.range(0)), .pin = false}}.run([&] {
        invokeOnAll([] { invokeOnAll([] {}); });
        invokeOn(std::array{0U, 1U},
                 [&] { detail::confineThisThread(std::array{plan.shards[thisShard()]->id}).value(); });
        for (int number = 0; state.KeepRunning();) number = submitTo(1, [number] { return number ^ 1; });
    });
}
BENCHMARK(roundTripAmong)->Name("roundTripAmong/pinwheel")->Arg(2)->Arg(64)->UseRealTime();

} // namespace
