#include "server/balancing/balancer.hpp"

#include <pinwheel/shard/detail/host.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace pinwheel::detail {

Balancer::Balancer(const Loads& loads, const ServerOptions& options)
    : loads_{loads}, balancing_{options.balancing}, maxConnections_{options.maxConnections},
      estimators_(balancing_ == Balancing::LeastBusy ? loads.shardCount() : 0) {
    if (balancing_ == Balancing::LeastBusy) prepareToReadSteal();
}

bool Balancer::canTake(unsigned shard) const {
    if (loads_.isFull(shard)) return false;
    return shard == thisShard() || detail::hasRoom(shard, "a server").value_or(true);
}

bool Balancer::hasRoom() const {
    if (maxConnections_ != SIZE_MAX && loads_.totalConnections() >= maxConnections_) return false;
    if (canTake(thisShard())) return true;
    return std::ranges::any_of(std::views::iota(0U, loads_.shardCount()),
                               [&](unsigned shard) { return canTake(shard); });
}

unsigned Balancer::choose() {
    switch (balancing_) {
    case Balancing::RoundRobin: return nextInTurn();
    case Balancing::LeastBusy: return lessBusyOfTwo();
    case Balancing::ReusePort:
        if (canTake(thisShard())) return thisShard();
        break;
    case Balancing::FewestConnections:
    case Balancing::Adaptive: break;
    }
    return withFewestConnections();
}

unsigned Balancer::lessBusyOfTwo() {
    const unsigned count = loads_.shardCount();
    if (count == 1) return 0;
    const unsigned one = std::uniform_int_distribution{0U, count - 1}(random_);
    const unsigned other = (one + std::uniform_int_distribution{1U, count - 1}(random_)) % count;
    if (!canTake(one) || !canTake(other)) return withFewestConnections();

    const double loadOfOne = estimators_[one].estimate(one, loads_.connections(one));
    const double loadOfOther = estimators_[other].estimate(other, loads_.connections(other));
    const double difference = loadOfOne - loadOfOther;
    constexpr double noise = 0.1;
    if (std::abs(difference) > noise) return difference < 0 ? one : other;
    return loads_.connections(one) <= loads_.connections(other) ? one : other;
}

unsigned Balancer::nextInTurn() {
    const unsigned count = loads_.shardCount();
    unsigned shard = turn_;
    for (unsigned left = count; left != 0 && !canTake(shard); --left) shard = (shard + 1) % count;
    turn_ = (shard + 1) % count;
    return shard;
}

unsigned Balancer::withFewestConnections() {
    unsigned best = nextInTurn(); // so that ties do not all go to one shard
    std::size_t fewest = loads_.connections(best);
    for (unsigned shard = 0; shard < loads_.shardCount(); ++shard) {
        const std::size_t connections = loads_.connections(shard);
        if (connections >= fewest || !canTake(shard)) continue;
        best = shard;
        fewest = connections;
    }
    return best;
}

} // namespace pinwheel::detail
