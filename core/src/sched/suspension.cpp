#include <pinwheel/core/suspension.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel {

bool ResumeToken::resume() const noexcept {
    detail::refuseIfForeign(reactor_, "ResumeToken::resume");
    if (id_ == 0 || reactor_ != detail::thisReactorSerial) return false;
    detail::SuspensionEntry* entry = detail::thisReactor->suspensions.find(id_);
    if (entry == nullptr || entry->waiter.done()) return false;
    entry->waiter.complete();
    return true;
}

Suspension::Suspension() noexcept : fiber_{&detail::currentFiberFor("Suspension")} {
    detail::thisReactor->suspensions.add(entry_);
    token_ = ResumeToken{entry_.id};
}

Result<void> Suspension::wait(Deadline deadline) {
    if (detail::requireFiber("Suspension::wait").current() != fiber_) {
        detail::misuse("Suspension::wait", "was called by another fiber than the one that made it");
    }
    return detail::wait(entry_.waiter, deadline, "ResumeToken");
}

} // namespace pinwheel
