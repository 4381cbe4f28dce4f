// One reactor.

#include "support.hpp"

#include <vector>

namespace {

using namespace pinwheel;

/// An iteration is one yield of one fiber.
void yieldAmong(benchmark::State& state) {
    Reactor{}.run([&] {
        const auto count = state.range(0);
        std::vector<Fiber<void>> others;
        for (auto i = count; i > 1; --i) {
            others.push_back(spawn([] {
                for (;;) yield();
            }));
        }
        yield();
        while (state.KeepRunningBatch(count)) yield();
    });
}
BENCHMARK(yieldAmong)->Name("yield/pinwheel")->Arg(2)->Arg(10'000);

void spawnAndJoin(benchmark::State& state) {
    Reactor{}.run([&] {
        while (state.KeepRunning()) benchmark::DoNotOptimize(spawn([] { return 1; }).join());
    });
}
BENCHMARK(spawnAndJoin)->Name("spawnJoin/pinwheel");

} // namespace
