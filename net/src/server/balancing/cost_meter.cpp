#include "server/balancing/cost_meter.hpp"

#include "server/balancing/move_policy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pinwheel::detail {
namespace {

/// What is left of earlier work after that many windows.
double weightAfter(std::uint32_t windows) noexcept { return windows == 0 ? 1 : std::pow(0.8, windows); }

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
    const double weight = weightAfter(count);
    work_ *= weight;
    workOfConnections_ *= weight;
    activeConnections_ *= weight;
}

std::optional<double> CostMeter::shareOf(const ConnectionCost& connection) const noexcept {
    const double weight = weightAfter(window_ - connection.window_);
    const double workSinceItCame = work_ - weight * connection.workBefore_;
    const bool isNew = window_ - connection.firstWindow_.value_or(window_) < MovePolicy::windowsKept;
    if (isNew || workSinceItCame <= 0) return std::nullopt;
    const double meanShare = workOfConnections_ / work_ / std::max(activeConnections_, 1.0);
    return std::min(std::max(weight * connection.work_ / workSinceItCame, meanShare), 1.0);
}

void CostMeter::charge(ConnectionCost* connection, Duration busy) noexcept {
    const auto work = static_cast<double>(std::max(busy - busy_, Duration::zero()).count());
    busy_ = busy;
    if (connection != nullptr) {
        bringUpToDate(*connection);
        connection->work_ += work;
        workOfConnections_ += work;
    }
    work_ += work;
}

void CostMeter::bringUpToDate(ConnectionCost& connection) noexcept {
    if (connection.firstWindow_) {
        const double weight = weightAfter(window_ - connection.window_);
        connection.work_ *= weight;
        connection.workBefore_ *= weight;
        activeConnections_ += 1 - weight;
    } else {
        connection.firstWindow_ = window_;
        connection.workBefore_ = work_;
        activeConnections_ += 1;
    }
    connection.window_ = window_;
}

} // namespace pinwheel::detail
