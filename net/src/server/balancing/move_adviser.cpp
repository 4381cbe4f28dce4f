#include "server/balancing/move_adviser.hpp"

namespace pinwheel::detail {

std::optional<unsigned> MoveAdviser::advise(ConnectionCost& connection) noexcept {
    if (!largestShareToMove_) largestShareToMove_ = planner_->largestShareToMove();
    const double largest = largestShareToMove_.value_or(0);
    if (largest == 0) return std::nullopt;

    const std::optional<double> share = meter_.shareOf(connection);
    if (!share || *share > largest) return std::nullopt;
    largestShareToMove_.reset();
    const std::optional<unsigned> destination = planner_->planMove(*share);
    if (destination) connection = {}; // should it stay after all, it is not booked again at once
    return destination;
}

Duration MoveAdviser::readBusy() noexcept {
    const LoadReading reading = readLoad(shard_);
    const Duration length = reading.total - windowStart_.total;
    if (length < MovePlanner::window) return reading.foreground;

    meter_.passWindows(static_cast<std::uint32_t>(length / MovePlanner::window));
    // Asking for steal wakes a thread, and no shard that is less busy than this is held back by steal.
    constexpr double leastLoadWorthPlanning = 0.5;
    largestShareToMove_ = 0;
    if (loadBetween(windowStart_, reading, /*steal=*/0) >= leastLoadWorthPlanning) largestShareToMove_.reset();
    windowStart_ = reading;
    return reading.foreground;
}

} // namespace pinwheel::detail
