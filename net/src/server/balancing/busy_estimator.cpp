#include "server/balancing/busy_estimator.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace pinwheel::detail {

double BusyEstimator::estimate(unsigned shard, std::size_t connections) noexcept {
    constexpr std::chrono::milliseconds leastUpdateInterval{10};
    if (realNow() - updatedAt_ >= leastUpdateInterval) {
        update(shard);
        connections_ = connections;
    }

    // New connections do not show in the average yet, and a burst of them would all go one way. So each counts a
    // little.
    constexpr double loadOfNewConnection = 0.02;
    const std::size_t newConnections = connections - std::min(connections, connections_);
    return average_ + loadOfNewConnection * static_cast<double>(newConnections);
}

void BusyEstimator::update(unsigned shard) noexcept {
    using Seconds = std::chrono::duration<double>;
    constexpr Seconds averagingTime = std::chrono::milliseconds{100};

    const LoadReading reading = readLoad(shard);
    const Seconds window = reading.total - reading_.total;
    double load = loadBetween(reading_, reading, recentSteal(shard));
    if (window > 10 * averagingTime) {
        // The mean of so long a window says little about the present, so the shard's present state counts for half. The
        // calling shard is always busy, with accepting, so its run queue is asked instead.
        const bool busyNow = shard == thisShard() ? hasRunnableWork() : reading.busyNow;
        load = (load + (busyNow ? 1 : 0)) / 2;
    }

    average_ = std::lerp(average_, load, std::clamp(window / averagingTime, 0.0, 1.0));
    reading_ = reading;
    updatedAt_ = realNow();
}

} // namespace pinwheel::detail
