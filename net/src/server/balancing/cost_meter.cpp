#include "server/balancing/cost_meter.hpp"

#include "server/balancing/move_policy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pinwheel::detail {
namespace {

/// What is left of earlier work after that many windows.
double weightAfter(std::uint32_t windows) noexcept { return std::pow(0.8, windows); }

} // namespace

void CostMeter::beginRead(std::shared_ptr<ConnectionCost> reader, Duration busy) noexcept {
    charge(lastReader_.get(), busy);
    lastReader_ = std::move(reader);
}

void CostMeter::endWrite(ConnectionCost& writer, Duration busy) noexcept {
    charge(&writer, busy);
    lastReader_ = nullptr;
}

void CostMeter::passWindows(std::uint32_t count) noexcept {
    window_ += count;
    work_ *= weightAfter(count);
}

std::optional<double> CostMeter::shareOf(ConnectionCost& connection) const noexcept {
    fade(connection);
    const double workSinceItCame = work_ - connection.workBefore_;
    const bool isNew = window_ - connection.firstWindow_.value_or(window_) < MovePolicy::windowsKept;
    if (isNew || workSinceItCame <= 0) return std::nullopt;
    return std::min(connection.work_ / workSinceItCame, 1.0);
}

void CostMeter::charge(ConnectionCost* connection, Duration busy) noexcept {
    const auto work = static_cast<double>(std::max(busy - busy_, Duration::zero()).count());
    busy_ = busy;
    if (connection != nullptr) {
        fade(*connection);
        connection->work_ += work;
    }
    work_ += work;
}

void CostMeter::fade(ConnectionCost& connection) const noexcept {
    if (!connection.firstWindow_) {
        connection.firstWindow_ = window_;
        connection.workBefore_ = work_;
    } else if (connection.window_ != window_) {
        const double weight = weightAfter(window_ - connection.window_);
        connection.work_ *= weight;
        connection.workBefore_ *= weight;
    }
    connection.window_ = window_;
}

} // namespace pinwheel::detail
