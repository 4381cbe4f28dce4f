#include "balancer.hpp"

#include <algorithm>
#include <ranges>

namespace pinwheel::detail {

std::size_t Loads::totalConnections() const noexcept {
    std::size_t total = 0;
    for (unsigned shard = 0; shard < shardCount(); ++shard) total += connections(shard);
    return total;
}

Balancer::Balancer(const Loads& loads, const ServerOptions& options)
    : loads_{loads}, balancing_{options.balancing}, maxConnections_{options.maxConnections} {}

bool Balancer::hasRoom() const noexcept {
    if (maxConnections_ != SIZE_MAX && loads_.totalConnections() >= maxConnections_) return false;
    return !std::ranges::all_of(std::views::iota(0U, loads_.shardCount()),
                                [&](unsigned shard) { return loads_.isFull(shard); });
}

unsigned Balancer::choose() { return balancing_ == Balancing::RoundRobin ? nextInTurn() : withFewestConnections(); }

unsigned Balancer::nextInTurn() noexcept {
    const unsigned count = loads_.shardCount();
    unsigned shard = turn_;
    for (unsigned left = count; left != 0 && loads_.isFull(shard); --left) shard = (shard + 1) % count;
    turn_ = (shard + 1) % count;
    return shard;
}

unsigned Balancer::withFewestConnections() noexcept {
    unsigned best = nextInTurn(); // so that ties do not all go to one shard
    std::size_t fewest = loads_.connections(best);
    for (unsigned shard = 0; shard < loads_.shardCount(); ++shard) {
        const std::size_t connections = loads_.connections(shard);
        if (connections >= fewest || loads_.isFull(shard)) continue;
        best = shard;
        fewest = connections;
    }
    return best;
}

} // namespace pinwheel::detail
