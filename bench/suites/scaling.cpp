// What one group or one subscriber costs among few, and among many. Each case also reports the "bytes" that one takes.

#include "support.hpp"

#include <pinwheel/shard/broadcast.hpp>

#include <string>

namespace {

using namespace pinwheel;

/// An iteration is one yield. Each group has one fiber, which always has work.
void busyGroups(benchmark::State& state) {
    static constexpr long yieldsEach = 10'000;
    const long count = state.range(0);
    Reactor{}.run([&] {
        const bench::MemoryGrowth growth;
        while (state.KeepRunningBatch(count * yieldsEach)) {
            Scope fibers;
            for (long number = 0; number < count; ++number) {
                fibers.spawn(SchedulingGroup{"busy " + std::to_string(number), 100}, [] {
                    for (long i = 0; i < yieldsEach; ++i) yield();
                });
            }
            fibers.join().value();
        }
        growth.reportFor(count, state);
    });
}
BENCHMARK(busyGroups)->Name("busyGroups/pinwheel")->Arg(25)->Arg(250)->Iterations(2'500'000);

/// An iteration is one value that reaches one subscriber's fiber.
void subscribers(benchmark::State& state) {
    const long count = state.range(0);
    Runtime{{.shards = 1}}.run([&] {
        const Broadcast<int> news;
        const bench::MemoryGrowth growth;
        long missing = 0;
        Scope fibers;
        for (long i = 0; i < count; ++i) {
            fibers.spawn([&missing, subscription = news.subscribe("all")]() mutable {
                while (subscription.receive()) --missing;
            });
        }
        while (state.KeepRunningBatch(count)) {
            missing = count;
            news.publish("all", 1).value();
            while (missing != 0) yield();
        }
        growth.reportFor(count, state);
    });
}
BENCHMARK(subscribers)->Name("subscribers/pinwheel")->Arg(1000)->Arg(10'000)->Iterations(2'500'000)->UseRealTime();

} // namespace
