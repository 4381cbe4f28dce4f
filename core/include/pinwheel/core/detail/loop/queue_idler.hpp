#pragma once

#include <pinwheel/core/detail/sched/group_id.hpp>
#include <pinwheel/core/idler.hpp>

namespace pinwheel::detail {

/// An idler with a queue that may take several polls to serve. What arrived before a deadline is no timeout, so a
/// deadline waits until the idler has served the backlog that it had at the time.
class QueueIdler : public WaitableIdler {
public:
    /// Records what is in the queue now as the backlog of `group`, in place of its last. That must include all of the
    /// group's own work, and all that is in no group.
    virtual void recordBacklog(GroupId group) noexcept = 0;
    /// Whether any of that backlog has yet to be served.
    [[nodiscard]] virtual bool backlogRemains(GroupId group) const noexcept = 0;

    /// Whether a poll might find new work for another group than `running`. It only looks, so a fiber may call it.
    [[nodiscard]] virtual bool mayHaveWorkOutside(GroupId running) const noexcept = 0;
};

} // namespace pinwheel::detail
