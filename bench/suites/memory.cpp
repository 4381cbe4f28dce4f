// What things cost in resident memory. Run each case in a process of its own.

#include "support.hpp"

#include <malloc.h>

namespace {

using namespace pinwheel;

constexpr int million = 1'000'000;

void parkedFibers(benchmark::State& state) {
    Reactor{{.maxFibers = million + 1}}.run([&] {
        while (state.KeepRunning()) {
            const double before = bench::residentBytes();
            Event over;
            Latch ended{million};
            const auto park = [&] {
                (void)over.wait(); // with no deadline, a wait cannot fail
                ended.countDown();
            };
            for (int i = 0; i < million; ++i) spawn(park).detach();
            yield();
            state.counters["bytesEach"] = (bench::residentBytes() - before) / million;
            over.set();
            ended.wait().value();
            sleepFor(std::chrono::seconds{5}); // stacks go back within two seconds, a few in each turn
            state.counters["bytesEachAfterwards"] = (bench::residentBytes() - before) / million;
        }
    });
}
BENCHMARK(parkedFibers)->Name("memory/fibers")->Iterations(1)->Unit(benchmark::kSecond);

void parkedTasks(benchmark::State& state) {
    struct Parked {
        const Event& over;
        [[nodiscard]] Tick tick() const { return over.tryWait() ? Tick::Final : Tick::WouldBlock; }
    };
    Reactor{}.run([&] {
        while (state.KeepRunning()) {
            malloc_trim(0);
            const double before = bench::residentBytes();
            Event over;
            for (int i = 0; i < million; ++i) schedule(Parked{over});
            yield();
            state.counters["bytesEach"] = (bench::residentBytes() - before) / million;
            over.set();
            yield();
        }
    });
}
BENCHMARK(parkedTasks)->Name("memory/tasks")->Iterations(1)->Unit(benchmark::kSecond);

} // namespace
