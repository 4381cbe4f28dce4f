#pragma once

#include "idle_groups.hpp"

#include <pinwheel/core/detail/platform/threads.hpp>
#include <pinwheel/shard.hpp>

#include <benchmark/benchmark.h>

#include <array>
#include <concepts>
#include <fstream>
#include <string>
#include <thread>

namespace pinwheel::bench {

/// Runs the two functions on plain threads, pinned where shards 0 and 1 would be.
template <std::invocable First, std::invocable Second>
void onTwoCores(benchmark::State& state, First first, Second second) {
    const Plan plan = planPlacement(Topology::detect(), {});
    if (plan.shards.size() < 2) {
        state.SkipWithError("needs two CPUs");
        return;
    }
    const auto start = [&](std::size_t shard, auto& function) {
        return std::jthread{[&function, cpu = plan.shards[shard].value_or(Cpu{}).id] {
            detail::confineThisThread(std::array{cpu}).value();
            function();
        }};
    };
    const std::array threads{start(0, first), start(1, second)};
}

/// Runs `function` on shard 0 of two pinned shards.
template <std::invocable F>
void onTwoShards(benchmark::State& state, F function, const Config& config = {}) {
    if (planPlacement(Topology::detect(), {}).shards.size() < 2) {
        state.SkipWithError("needs two CPUs");
        return;
    }
    Runtime{{.shards = 2, .reactor = config}}.run(function);
}

/// For a case that takes what it runs beside as a template argument, such as IdleGroups.
struct Nothing {};

inline constexpr long callsInFlight = 128;
inline constexpr long callsEach = 1000;

/// One fixed series of timeouts, from one minute to about two.
class Timeouts {
public:
    [[nodiscard]] Duration next() noexcept {
        state_ = state_ * 6364136223846793005 + 1;
        return std::chrono::minutes{1} + Duration{state_ >> 28U};
    }

private:
    std::uint64_t state_ = 1;
};

/// Reports, as "p50", the median of the nanoseconds by which `sleep` overruns 200 us.
template <std::invocable<Duration> F>
void measureLateness(benchmark::State& state, F sleep) {
    constexpr Duration length = std::chrono::microseconds{200};
    std::vector<Duration> samples;
    while (state.KeepRunning()) {
        const Clock::time_point due = Clock::now() + length;
        sleep(length);
        samples.push_back(Clock::now() - due);
    }
    std::ranges::sort(samples);
    state.counters["p50"] = static_cast<double>(samples[samples.size() / 2].count());
}

/// For a case that runs once, for a fixed time.
inline constexpr Duration runLength = std::chrono::seconds{1};

/// Repeats `measure` for the length of a run, and reports the percentiles of what it gives, in nanoseconds.
template <std::invocable F>
void reportPercentiles(benchmark::State& state, F measure) {
    std::vector<Duration> samples;
    samples.reserve(1'000'000);
    while (state.KeepRunning()) {
        const Clock::time_point end = Clock::now() + runLength;
        while (Clock::now() < end) samples.push_back(measure());
    }
    std::ranges::sort(samples);
    state.counters["p50"] = static_cast<double>(samples[samples.size() / 2].count());
    state.counters["p99"] = static_cast<double>(samples[samples.size() * 99 / 100].count());
}

/// This process's resident memory, page tables included.
[[nodiscard]] inline double residentBytes() {
    double total = 0;
    std::ifstream status{"/proc/self/status"};
    for (std::string word; status >> word;) {
        if (double kibibytes = 0; (word == "VmRSS:" || word == "VmPTE:") && status >> kibibytes)
            total += kibibytes * 1024;
    }
    return total;
}

/// Memory that the process has used before would hide growth, so the case must have a fixed number of iterations.
class MemoryGrowth {
public:
    /// Reports, as "bytes", the growth so far for each of `count` things.
    void reportFor(long count, benchmark::State& state) const {
        state.counters["bytes"] = (residentBytes() - before_) / static_cast<double>(count);
    }

private:
    const double before_ = residentBytes();
};

} // namespace pinwheel::bench
