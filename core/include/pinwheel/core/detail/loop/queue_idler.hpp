#pragma once

#include <pinwheel/core/detail/sched/group_id.hpp>
#include <pinwheel/core/idler.hpp>

namespace pinwheel::detail {

/// An idler with a queue that may take several polls to serve. What arrived before a deadline is no timeout, so a
/// deadline waits until the idler has served the backlog that it had at the time.
class QueueIdler : public WaitableIdler {
public:
    /// Records all that is in the queue now as the backlog, in place of the last.
    virtual void recordBacklog() noexcept = 0;
    /// Whether any of the recorded backlog has yet to be served.
    [[nodiscard]] virtual bool backlogRemains() noexcept = 0;

    /// Whether a poll might find new work for another group than `running`. Called on a fiber, so it only looks.
    [[nodiscard]] virtual bool mayHaveWorkOutside(GroupId running) const noexcept = 0;
};

} // namespace pinwheel::detail
