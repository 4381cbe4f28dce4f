#include "server/balancing/move_policy.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace pinwheel::detail {
namespace {

/// Below this, requests hardly wait for each other.
constexpr double hotLoad = 0.7;
/// A hot shard gives up load until it is down to this, or to the mean.
constexpr double relievedLoad = 0.5;
/// A smaller difference between two shards is taken for noise.
constexpr double leastGap = 0.25;
/// A move of half the gap would close it. One of this much still leaves only a third of it, the other way round.
constexpr double mostOfGap = 2.0 / 3;

} // namespace

double MovePolicy::Shard::lowest() const noexcept { return std::ranges::min(loads); }

double MovePolicy::Shard::highest() const noexcept { return std::ranges::max(loads); }

MovePolicy::MovePolicy(std::span<const unsigned> nodes) {
    shards_.reserve(nodes.size());
    for (const unsigned node : nodes) shards_.push_back({.node = node});
}

void MovePolicy::record(std::span<const double> loads) noexcept {
    meanLoad_ = std::accumulate(loads.begin(), loads.end(), 0.0) / static_cast<double>(loads.size());
    for (std::size_t number = 0; number < shards_.size(); ++number) {
        Shard& shard = shards_[number];
        std::shift_right(shard.loads.begin(), shard.loads.end(), 1);
        shard.loads.front() = loads[number];
        // The new window may show the booked moves only in part. To count them twice merely puts the next ones off.
        for (double& load : shard.loads) load += shard.booked;
        shard.booked = 0;
    }
}

double MovePolicy::roomBetween(const Shard& from, const Shard& to) const noexcept {
    const double gap = from.lowest() - to.highest();
    const bool isRelieved = from.lowest() + from.booked <= std::max(relievedLoad, meanLoad_);
    if (from.lowest() < hotLoad || gap < leastGap || isRelieved || to.isClosed) return 0;
    return std::max(gap + from.booked - to.booked, 0.0) * mostOfGap;
}

double MovePolicy::largestShareToMove(unsigned from) const noexcept {
    const Shard& source = shards_[from];
    double room = 0;
    for (const Shard& target : shards_) room = std::max(room, roomBetween(source, target));
    return room > 0 ? room / source.lowest() : 0;
}

std::optional<unsigned> MovePolicy::planMove(unsigned from, double share) noexcept {
    Shard& source = shards_[from];
    const double load = share * source.lowest();

    std::optional<unsigned> best;
    std::pair<bool, double> bestMerit{false, 0}; // the same node counts before the room
    for (unsigned number = 0; number < shards_.size(); ++number) {
        const Shard& target = shards_[number];
        const double room = roomBetween(source, target);
        const std::pair merit{target.node == source.node, room};
        if (room < load || merit <= bestMerit) continue;
        best = number;
        bestMerit = merit;
    }
    if (!best) return std::nullopt;

    source.booked -= load;
    shards_[*best].booked += load;
    return best;
}

} // namespace pinwheel::detail
