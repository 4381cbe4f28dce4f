#include "server/balancing/move_planner.hpp"

#include "server/fiber_limit.hpp"

#include <pinwheel/shard/runtime.hpp>
#include <pinwheel/shard/this_shard.hpp>

namespace pinwheel::detail {
namespace {

/// Shards that are not pinned count as being on one node.
std::vector<unsigned> nodesOfShards() {
    std::vector<unsigned> nodes;
    for (const std::optional<Cpu>& cpu : theRuntime().plan().shards) nodes.push_back(cpu ? cpu->node : 0);
    return nodes;
}

} // namespace

MovePlanner::MovePlanner() : policy_{nodesOfShards()}, readings_(shardCount()), loads_(shardCount()) {
    prepareToReadSteal();
}

std::optional<double> MovePlanner::largestShareToMove() noexcept {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock.owns_lock()) return std::nullopt;
    measureIfDue();
    return policy_.largestShareToMove(thisShard());
}

std::optional<unsigned> MovePlanner::planMove(double share) noexcept {
    const std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock.owns_lock()) return std::nullopt;
    return policy_.planMove(thisShard(), share);
}

void MovePlanner::measureIfDue() noexcept {
    // A shard asks once in each window of its own, and may come a little sooner than the last time.
    const Clock::time_point time = realNow();
    if (time - measuredAt_ < window * 3 / 4) return;
    measuredAt_ = time;

    for (unsigned shard = 0; shard < readings_.size(); ++shard) {
        const LoadReading reading = readLoad(shard);
        loads_[shard] = loadBetween(readings_[shard], reading, recentSteal(shard));
        readings_[shard] = reading;
        policy_.setClosed(shard, !hasFiberToSpare(reading.liveFibers));
    }
    policy_.record(loads_);
}

} // namespace pinwheel::detail
