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
    thisScheduler->moveCurrentFiberTo(visited_);
}

GroupVisit::~GroupVisit() {
    if (visited_ == home_) return;
    if (currentFiberOrNull() == nullptr) {
        thisGroup = home_;
        return;
    }
    thisScheduler->releaseSlot(visited_);
    thisScheduler->moveCurrentFiberTo(home_);
}

} // namespace pinwheel::detail
