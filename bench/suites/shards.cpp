// Between shards.

#include "support.hpp"

namespace {

using namespace pinwheel;

void callInALoop(benchmark::State& state) {
    for (int number = 0; state.KeepRunning();) number = submitTo(1, [number] { return number ^ 1; });
}

void roundTrip(benchmark::State& state) {
    bench::onTwoShards(state, [&] { callInALoop(state); });
}
BENCHMARK(roundTrip)->Name("roundTrip/pinwheel")->UseRealTime();

void roundTripWithDeadline(benchmark::State& state) {
    bench::onTwoShards(state, [&] {
        for (int number = 0; state.KeepRunning();)
            number = *submitTo(1, [number] { return number ^ 1; }, std::chrono::minutes{1});
    });
}
BENCHMARK(roundTripWithDeadline)->Name("roundTripWithDeadline/pinwheel")->UseRealTime();

void roundTripThroughInvokeOn(benchmark::State& state) {
    bench::onTwoShards(state, [&] {
        const std::array shards{1U};
        for (int number = 0; state.KeepRunning();) number = invokeOn(shards, [number] { return number ^ 1; })[0];
    });
}
BENCHMARK(roundTripThroughInvokeOn)->Name("invokeOn/pinwheel")->UseRealTime();

void roundTripBesideIdleGroups(benchmark::State& state) {
    bench::onTwoShards(state, [&] {
        const Sharded<bench::IdleGroups> idle;
        callInALoop(state);
    });
}
BENCHMARK(roundTripBesideIdleGroups)->Name("roundTripBesideIdleGroups/pinwheel")->UseRealTime();

void roundTripUnderLoad(benchmark::State& state) {
    struct Yielder {
        Fiber<void> fiber = spawn([] {
            for (;;) yield();
        });
    };
    bench::onTwoShards(state, [&] {
        const Sharded<Yielder> load;
        callInALoop(state);
    });
}
BENCHMARK(roundTripUnderLoad)->Name("roundTripLoaded/pinwheel")->UseRealTime();

/// An iteration is one call and its reply.
template <typename Beside>
void manyInFlight(benchmark::State& state) {
    bench::onTwoShards(state, [&] {
        const Sharded<Beside> beside;
        while (state.KeepRunningBatch(bench::callsInFlight * bench::callsEach)) {
            Scope callers;
            for (long i = 0; i < bench::callsInFlight; ++i) {
                callers.spawn([] {
                    for (long left = bench::callsEach; left != 0;) left = submitTo(1, [left] { return left - 1; });
                });
            }
            callers.join().value();
        }
    });
}
BENCHMARK(manyInFlight<bench::Nothing>)->Name("inFlight/pinwheel")->UseRealTime();
BENCHMARK(manyInFlight<bench::IdleGroups>)->Name("inFlightBesideIdleGroups/pinwheel")->UseRealTime();

/// There and back, with both shards asleep in between.
void wakeUp(benchmark::State& state) {
    bench::onTwoShards(state, [&] { callInALoop(state); }, {.spinBeforeSleep = {}});
}
BENCHMARK(wakeUp)->Name("wake/pinwheel")->UseRealTime();

} // namespace
