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

} // namespace
