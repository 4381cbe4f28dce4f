#include "server/balancing/move_adviser.hpp"

namespace pinwheel::detail {

void MoveAdviser::beginRead(std::shared_ptr<ConnectionCost> reader) noexcept {
    const LoadReading reading = readLoad(shard_);
    endWindowIfDue(reading);
    meter_.beginRead(std::move(reader), reading.foreground);
}

void MoveAdviser::endWrite(ConnectionCost& writer) noexcept {
    const LoadReading reading = readLoad(shard_);
    endWindowIfDue(reading);
    meter_.endWrite(writer, reading.foreground);
}

std::optional<unsigned> MoveAdviser::advise(ConnectionCost& connection) noexcept {
    if (mustAskPlanner_) askPlanner();
    if (largestShareToMove_ == 0) return std::nullopt;
    const std::optional<double> share = meter_.shareOf(connection);
    if (!share || *share > largestShareToMove_) return std::nullopt;

    mustAskPlanner_ = true;
    const std::optional<unsigned> destination = planner_->planMove(*share);
    if (destination) connection = {}; // should it stay after all, it is not booked again at once
    return destination;
}

void MoveAdviser::askPlanner() noexcept {
    const std::optional<double> answer = planner_->largestShareToMove();
    largestShareToMove_ = answer.value_or(0);
    mustAskPlanner_ = !answer;
}

void MoveAdviser::endWindowIfDue(const LoadReading& reading) noexcept {
    const Duration length = reading.total - windowStart_.total;
    if (length < MovePlanner::window) return;

    meter_.passWindows(static_cast<std::uint32_t>(length / MovePlanner::window));
    // Asking for steal wakes a thread, and no shard that is less busy than this is held back by steal.
    constexpr double leastLoadWorthPlanning = 0.5;
    mustAskPlanner_ = loadBetween(windowStart_, reading, /*steal=*/0) >= leastLoadWorthPlanning;
    largestShareToMove_ = 0;
    windowStart_ = reading;
}

} // namespace pinwheel::detail
