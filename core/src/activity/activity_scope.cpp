#include <pinwheel/core/activity_scope.hpp>

#include "sched/fiber_extras.hpp"

namespace pinwheel {

ActivityScope::ActivityScope(Name name) noexcept {
    detail::Scheduler* scheduler = detail::thisScheduler;
    if (scheduler == nullptr) return;
    // If this is an idler, the scope ends its interval before it can say that it has worked.
    if (scheduler->current() == nullptr) scheduler->activities().pollFoundWork();
    outer_ = scheduler->activities().running();
    scheduler->setActivity(name.id_);
}

ActivityScope::~ActivityScope() {
    detail::Scheduler* scheduler = detail::thisScheduler;
    if (scheduler == nullptr) return;
    // The fiber may have been given its name inside the scope.
    const detail::FiberControl* fiber = scheduler->current();
    const bool goesByName = !isInherited(outer_) && fiber != nullptr && detail::hasName(*fiber);
    scheduler->setActivity(goesByName ? fiber->label->activity() : outer_);
}

} // namespace pinwheel
