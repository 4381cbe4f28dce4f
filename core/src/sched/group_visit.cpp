#include <pinwheel/core/scheduling_group.hpp>

#include <pinwheel/core/detail/sched/scheduler.hpp>

namespace pinwheel::detail {

// A fiber's slot in its home group stays reserved during a visit, so the way back cannot fail.

GroupVisit::GroupVisit(GroupId visited) : home_{thisGroup}, visited_{visited} {
    if (visited_ == home_) return;
    if (currentFiberOrNull() == nullptr) {
        thisGroup = visited_;
        return;
    }
    thisScheduler->reserveSlot(visited_);
    // A stream of visitors would starve those that are waiting in the group, if each went ahead of them.
    thisScheduler->moveCurrentFiberTo(visited_, Scheduler::Place::BehindQueued);
}

GroupVisit::~GroupVisit() {
    if (visited_ == home_) return;
    if (currentFiberOrNull() == nullptr) {
        thisGroup = home_;
        return;
    }
    thisScheduler->releaseSlot(visited_);
    thisScheduler->moveCurrentFiberTo(home_, Scheduler::Place::AheadOfQueued);
}

} // namespace pinwheel::detail
