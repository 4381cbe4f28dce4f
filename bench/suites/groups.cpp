// Scheduling groups: how they divide a core, and how long they keep each other waiting. Each case runs once, for a
// second.

#include "support.hpp"

#include <optional>

namespace {

using namespace pinwheel;
using namespace std::chrono_literals;
using bench::reportPercentiles;
using bench::runLength;

/// Computes for 5 us, and gives how long that really took.
Duration computeOneStep() {
    const Clock::time_point start = Clock::now();
    Clock::time_point end = start;
    while (end - start < 5us) end = Clock::now();
    return end - start;
}

/// Fibers that call `maybeYield` after each step. They keep their own time, so that no figure rests on the reactor's.
class Computers {
public:
    Computers(SchedulingGroup group, int count) : fibers_{group} {
        for (int i = 0; i < count; ++i) {
            fibers_.spawn([this] {
                for (;;) {
                    computed_ += computeOneStep();
                    maybeYield();
                }
            });
        }
    }

    [[nodiscard]] Duration computed() const noexcept { return computed_; }

private:
    Duration computed_{};
    Scope fibers_;
};

double ratioOf(Duration part, Duration whole) { return std::chrono::duration<double>{part} / whole; }

/// A hundred Computers in a group of their own, beside the foreground in "main".
class Background {
public:
    /// Of the time that the foreground has left since this was made, the share in which the background computed.
    [[nodiscard]] double kept() const {
        const SchedulingGroupStats window = theReactor().groupStats(foreground_) - before_;
        return ratioOf(computers_.computed(), window.total - window.busy);
    }

private:
    SchedulingGroup foreground_ = currentGroup();
    Computers computers_{SchedulingGroup{"background", 100}, 100};
    SchedulingGroupStats before_ = theReactor().groupStats(foreground_);
};

void manyFibersAgainstOne(benchmark::State& state) {
    bench::onTwoShards(state, [&] {
        const Computers small{SchedulingGroup{"small", 100}, 200};
        const Computers large{SchedulingGroup{"large", 300}, 1};
        while (state.KeepRunning()) sleepFor(runLength);
        state.counters["share"] = ratioOf(small.computed(), small.computed() + large.computed());
    });
}
BENCHMARK(manyFibersAgainstOne)->Name("shares/pinwheel")->Iterations(1);

/// The argument is the number of callers, each of which has one call under way.
void callsAgainstAFiber(benchmark::State& state) {
    bench::onTwoShards(state, [&] {
        std::optional<Computers> large; // this and `called` belong to shard 1
        Duration called{};
        Scope callers{SchedulingGroup{"small", 100}};
        for (auto i = state.range(0); i > 0; --i) {
            callers.spawn([&] {
                for (;;) submitTo(1, [&] { called += computeOneStep(); });
            });
        }
        submitTo(1, [&] {
            called = {};
            large.emplace(SchedulingGroup{"large", 300}, 1);
        });
        while (state.KeepRunning()) sleepFor(runLength);
        state.counters["share"] = submitTo(1, [&] { return ratioOf(called, called + large->computed()); });
        submitTo(1, [&] { large.reset(); });
    });
}
BENCHMARK(callsAgainstAFiber)->Name("sharesByCalls/pinwheel")->Arg(1)->Arg(64)->Iterations(1);

void sleeperBesideBackground(benchmark::State& state) {
    bench::onTwoShards(state, [&] {
        const Background background;
        reportPercentiles(state, [] {
            const Clock::time_point due = Clock::now() + 1ms;
            sleepUntil(due);
            return Clock::now() - due;
        });
        state.counters["kept"] = background.kept();
    });
}
BENCHMARK(sleeperBesideBackground)->Name("sleeperBeside/pinwheel")->Iterations(1);

/// The calls come back to back, so the background is interrupted as often as it can be.
void callBesideBackground(benchmark::State& state) {
    bench::onTwoShards(state, [&] {
        std::optional<Background> background; // it belongs to shard 1
        submitTo(1, [&] { background.emplace(); });
        reportPercentiles(state, [] {
            const Clock::time_point start = Clock::now();
            submitTo(1, [] {});
            return Clock::now() - start;
        });
        state.counters["kept"] = submitTo(1, [&] { return background->kept(); });
        submitTo(1, [&] { background.reset(); });
    });
}
BENCHMARK(callBesideBackground)->Name("callBeside/pinwheel")->Iterations(1);

} // namespace
