#include <pinwheel/core/detail/sched/stop_policy.hpp>

#include <pinwheel/core/detail/loop/inbox.hpp>
#include <pinwheel/core/detail/sched/fiber_pool.hpp>
#include <pinwheel/core/reactor.hpp>

#include <algorithm>
#include <ranges>

namespace pinwheel::detail {
namespace {

bool isLeftToOwner(const FiberControl& fiber) noexcept {
    return fiber.stopRole == StopRole::Delegated || fiber.stopRole == StopRole::CleanUp;
}

} // namespace

thread_local constinit StopPolicy* thisStopPolicy = nullptr;

void StopPolicy::beginRun() noexcept {
    if (inbox_ != nullptr && !stopping_) inbox_->accept(Inbox::Accepts::Work);
}

void StopPolicy::beginStop() noexcept {
    if (inbox_ != nullptr) inbox_->accept(Inbox::Accepts::WakeUps);
    stopping_ = true;

    fibersCleaningUp_ = 0;
    for (const FiberControl& fiber : thisFiberPool->fibers()) {
        if (!fiber.ended() && isCleaningUp(fiber)) ++fibersCleaningUp_;
    }
    cancelNewFibers();
    dropParkedTasks();
    if (partner_ != nullptr) partner_->stopBegan();
}

void StopPolicy::advanceStop() noexcept {
    if (fibersCleaningUp_ == 0) cancelNewFibers();
}

bool StopPolicy::stopIsComplete() noexcept {
    if (!thisFiberPool->fibers().empty() || thisScheduler->hasRunnable()) return false;
    if (inbox_ != nullptr && !inbox_->empty()) return false;
    return partner_ == nullptr || partner_->mayExit();
}

void StopPolicy::beginStopIfPartnerHas() noexcept {
    // Clean-up can arrive ahead of the news of the stop, which would then cancel the fibers that the clean-up starts.
    if (partner_ != nullptr && partner_->isStopping()) shutdown();
}

void StopPolicy::admitDuringStop(FiberControl& fiber) noexcept {
    if (isCleaningUp(fiber)) ++fibersCleaningUp_;
    if (isLeftToOwner(fiber)) return;
    const bool isExempt = fiber.stopRole == StopRole::Ordinary && exemptsChildrenOf(thisScheduler->current());
    if (!isExempt) cancelFiber(fiber);
}

/// `parent` is the current fiber, or null for the loop.
bool StopPolicy::exemptsChildrenOf(const FiberControl* parent) noexcept {
    // A fiber that the stop has cancelled is doing clean-up only while it is shielded or unwinding.
    if (parent == nullptr || isCancelled()) return false;
    // The stop leaves a Delegated fiber alone, so not being cancelled says nothing about what it is doing.
    return parent->stopRole != StopRole::Delegated || isCleaningUp(*parent);
}

/// This runs on every turn of a stop, so it visits only the fibers that have started since it last ran.
void StopPolicy::cancelNewFibers() noexcept {
    List<FiberControl>& fibers = thisFiberPool->fibers();
    const auto wasVisited = [this](const FiberControl& fiber) { return !fiber.ended() && fiber.id <= lastIdVisited_; };
    const auto firstNew = std::find_if(fibers.rbegin(), fibers.rend(), wasVisited).base();
    for (FiberControl& fiber : std::ranges::subrange{firstNew, fibers.end()}) {
        if (fiber.ended()) continue;
        lastIdVisited_ = fiber.id;
        if (!isLeftToOwner(fiber)) cancelFiber(fiber);
    }
}

void StopPolicy::dropParkedTasks() noexcept {
    for (RunnableTask& task : tasks_) {
        task.dropped = task.parked;
        thisScheduler->wake(task);
    }
}

} // namespace pinwheel::detail
