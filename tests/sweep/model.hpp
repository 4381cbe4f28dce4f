#pragma once

#include "sweep/search.hpp"

#include <algorithm>
#include <functional>

namespace pinwheel::cli::sweep {

using namespace std::chrono_literals;

inline constexpr SearchOptions usualSearch{
    .p99Limit = 50ms, .stepLength = 1s, .maxRate = 100'000'000, .firstLatency = 1ms};

/// What a server of one shard does with `rate`, if it can serve `capacity` a second and queues the rest.
inline Step modelStep(unsigned rate, unsigned capacity) {
    const unsigned served = std::min(rate, capacity);
    const Seconds backlog{static_cast<double>(rate - served) / capacity};
    const Duration latency = 1ms + std::chrono::round<Duration>(backlog);
    return {.offeredPerSecond = rate,
            .length = 1s,
            .due = rate,
            .served = served,
            .p50 = latency / 2,
            .p99 = latency,
            .meanReplyTime = 1ms,
            .shards = {{.load = static_cast<double>(served) / capacity}}};
}

inline CapacitySearch searchToEnd(const std::function<Step(unsigned rate)>& measure,
                                  const SearchOptions& options = usualSearch) {
    CapacitySearch search{options};
    while (const std::optional<unsigned> rate = search.nextRate()) search.record(measure(*rate));
    return search;
}

} // namespace pinwheel::cli::sweep
