// One reactor.

#include "support.hpp"

#include <deque>
#include <vector>

namespace {

using namespace pinwheel;

/// An iteration is one yield of one fiber.
template <typename Beside>
void yieldAmong(benchmark::State& state) {
    Reactor{}.run([&] {
        [[maybe_unused]] const Beside beside{};
        const auto count = state.range(0);
        std::vector<Fiber<void>> others;
        for (auto i = count; i > 1; --i) {
            others.push_back(spawn([] {
                for (;;) yield();
            }));
        }
        yield();
        while (state.KeepRunningBatch(count)) yield();
        for (Fiber<void>& other : others) other.cancel(); // or each would take a round of all the rest to end
    });
}
BENCHMARK(yieldAmong<bench::Nothing>)->Name("yield/pinwheel")->Arg(2)->Arg(10'000)->Arg(100'000);
BENCHMARK(yieldAmong<bench::IdleGroups>)->Name("yieldBesideIdleGroups/pinwheel")->Arg(2);

template <typename Beside>
void spawnAndJoin(benchmark::State& state) {
    Reactor{}.run([&] {
        [[maybe_unused]] const Beside beside{};
        while (state.KeepRunning()) benchmark::DoNotOptimize(spawn([] { return 1; }).join());
    });
}
BENCHMARK(spawnAndJoin<bench::Nothing>)->Name("spawnJoin/pinwheel");
BENCHMARK(spawnAndJoin<bench::IdleGroups>)->Name("spawnJoinBesideIdleGroups/pinwheel");

/// An iteration is the spawn and the join of one fiber, in a burst whose fibers are all spawned before any is joined.
void spawnInBursts(benchmark::State& state) {
    Reactor{}.run([&] {
        std::vector<Fiber<int>> fibers(static_cast<std::size_t>(state.range(0)));
        const auto burst = [&] {
            for (Fiber<int>& fiber : fibers) fiber = spawn([] { return 1; });
            for (Fiber<int>& fiber : fibers) benchmark::DoNotOptimize(fiber.join());
        };
        burst(); // only the first burst maps the stacks
        while (state.KeepRunningBatch(state.range(0))) burst();
    });
}
BENCHMARK(spawnInBursts)->Name("burst/pinwheel")->Arg(20'000);

void channelRoundTrip(benchmark::State& state) {
    Reactor{}.run([&] {
        const auto there = channel<int>(1);
        const auto back = channel<int>(1);
        // Both channels stay open to the end, so no send fails, and the measured loops do not check.
        const Fiber<void> other = spawn([&] {
            while (const Result<int> number = there.second.receive()) (void)back.first.send(*number ^ 1);
        });
        int number = 0;
        while (state.KeepRunning()) {
            (void)there.first.send(number);
            number = *back.second.receive();
        }
    });
}
BENCHMARK(channelRoundTrip)->Name("channel/pinwheel");

void armAndCancel(benchmark::State& state) {
    Reactor{}.run([&] {
        std::deque<Alarm> pending;
        bench::Timeouts timeouts;
        for (auto i = state.range(0); i > 0; --i) pending.emplace_back([] {}).arm(timeouts.next());
        Alarm alarm{[] {}};
        while (state.KeepRunning()) {
            alarm.arm(timeouts.next());
            alarm.cancel();
        }
    });
}
BENCHMARK(armAndCancel)->Name("timer/pinwheel")->Arg(100'000)->Arg(1'000'000);

void sleepLateness(benchmark::State& state) {
    Reactor{}.run([&] { bench::measureLateness(state, [](Duration length) { sleepFor(length); }); });
}
BENCHMARK(sleepLateness)->Name("lateness/pinwheel")->UseRealTime();

} // namespace
