#include <pinwheel/core/detail/sched/fiber_owner.hpp>

#include <pinwheel/core/detail/sched/fiber_pool.hpp>

namespace pinwheel::detail {

FiberOwner& FiberOwner::operator=(FiberOwner&& other) noexcept {
    FiberOwner previous{std::move(other)};
    std::swap(fiber_, previous.fiber_);
    std::swap(threadChecker_, previous.threadChecker_);
    return *this;
}

void FiberOwner::detach() noexcept {
    FiberControl* fiber = get("Fiber::detach");
    if (fiber == nullptr) return;
    if (fiber->joiner != nullptr) misuse("Fiber::detach", "was called while another fiber joins");
    fiber_ = nullptr;
    fiber->detached = true;
    if (fiber->ended()) thisFiberPool->dispose(*fiber);
}

void FiberOwner::refuseJoin() const noexcept {
    if (fiber_ == nullptr) misuse("Fiber::join", "was called on a Fiber that is empty, joined or detached");
    misuse("Fiber::join, or the destructor,",
           fiber_->joiner != nullptr ? "was called while another fiber joins" : "was called by the fiber itself");
}

void FiberOwner::finish() noexcept {
    FiberControl& fiber = *get("the destructor of Fiber");
    if (fiber.joiner != nullptr) refuseJoin();
    if (!fiber.ended()) [[unlikely]] {
        const Scheduler& scheduler = requireFiber("the destructor of an unfinished Fiber");
        if (&fiber == scheduler.current()) refuseJoin();
        cancelFiber(fiber);
        Joiner joiner{fiber};
        waitShielded(joiner, "join");
    }
    thisFiberPool->dispose(fiber);
}

} // namespace pinwheel::detail
