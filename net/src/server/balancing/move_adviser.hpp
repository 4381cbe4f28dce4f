#pragma once

#include "server/balancing/cost_meter.hpp"
#include "server/balancing/move_planner.hpp"

#include <pinwheel/shard/this_shard.hpp>

#include <memory>
#include <optional>

namespace pinwheel::detail {

/// One shard's part in `Balancing::Adaptive`: it meters the shard's connections, and tells each whether to move.
///
/// Its windows are counted off by the connections' own reads and writes, so it needs no timer. It goes to the planner
/// once in a window, if the shard is busy, and again only for a connection that can move. Its shard's thread only.
class MoveAdviser {
public:
    explicit MoveAdviser(std::shared_ptr<MovePlanner> planner) noexcept : planner_{std::move(planner)} {}

    void beginRead(std::shared_ptr<ConnectionCost> reader) noexcept;
    void endWrite(ConnectionCost& writer) noexcept;

    /// Books the move that it advises.
    [[nodiscard]] std::optional<unsigned> advise(ConnectionCost& connection) noexcept;

private:
    void endWindowIfDue(const LoadReading& reading) noexcept;
    void askPlanner() noexcept;

    std::shared_ptr<MovePlanner> planner_;
    CostMeter meter_;
    unsigned shard_ = thisShard();
    LoadReading windowStart_ = readLoad(shard_);
    double largestShareToMove_ = 0; ///< The planner's last answer.
    bool mustAskPlanner_ = false;
};

} // namespace pinwheel::detail
