#include "server/balancer.hpp"

#include <pinwheel/shard/detail/host.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace pinwheel::detail {

Balancer::Balancer(const Loads& loads, const ServerOptions& options)
    : loads_{loads}, balancing_{options.balancing}, maxConnections_{options.maxConnections},
      samples_(balancing_ == Balancing::LeastBusy ? loads.shardCount() : 0) {
    if (balancing_ == Balancing::LeastBusy) prepareToReadLoads();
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
    case Balancing::FewestConnections: break;
    }
    return withFewestConnections();
}

unsigned Balancer::lessBusyOfTwo() {
    const unsigned count = loads_.shardCount();
    if (count == 1) return 0;
    const unsigned one = std::uniform_int_distribution{0U, count - 1}(random_);
    const unsigned other = (one + std::uniform_int_distribution{1U, count - 1}(random_)) % count;
    if (!canTake(one) || !canTake(other)) return withFewestConnections();

    constexpr double noise = 0.1;
    const double difference = recentLoad(one) - recentLoad(other);
    if (std::abs(difference) > noise) return difference < 0 ? one : other;
    return loads_.connections(one) <= loads_.connections(other) ? one : other;
}

double Balancer::recentLoad(unsigned shard) noexcept {
    using namespace std::chrono_literals;
    constexpr std::chrono::duration<double> memory = 100ms;
    Sample& sample = samples_[shard];
    // Connections too new to show in the load count for a little each, or a burst would all go one way.
    const auto connections = static_cast<double>(loads_.connections(shard));
    if (Clock::now() - sample.when < 10ms) return sample.load + 0.02 * std::max(connections - sample.connections, 0.0);

    const LoadReading reading = readLoad(shard);
    const std::chrono::duration<double> window = std::max<Duration>(reading.total - sample.reading.total, 1ns);
    double load = std::clamp((reading.busy - sample.reading.busy) / window + reading.stolen, 0.0, 1.0);
    if (window > 10 * memory) {
        // The mean of so long a window says little about now. This shard is busy accepting, so its queue speaks for it.
        const bool busyNow = shard == thisShard() ? hasRunnableWork() : reading.busyNow;
        load = (load + (busyNow ? 1 : 0)) / 2;
    }
    sample = {reading, Clock::now(), std::lerp(sample.load, load, std::min(window / memory, 1.0)), connections};
    return sample.load;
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
