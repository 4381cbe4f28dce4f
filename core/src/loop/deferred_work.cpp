#include "loop/deferred_work.hpp"

#include "loop/reactor_state.hpp"

#include <algorithm>
#include <new>

namespace pinwheel::detail {

bool LoopWork::beginOrDefer() noexcept { return thisReactor->deferred.beginOrDefer(*this); }

bool LoopWork::tryDefer() noexcept { return thisReactor->deferred.tryDefer(*this); }

void LoopWork::deferAgain() noexcept { thisReactor->deferred.defer(thisScheduler->groups()[group_], *this); }

[[gnu::always_inline]] inline bool DeferredWork::beginOrDefer(LoopWork& work) noexcept {
    const bool isAlone = groups_.isActive(work.group()) && !groups_.anyIsWaiting() && groups_.active().deferred.empty();
    if (!isAlone) [[unlikely]]
        return !tryDefer(work);
    groups_.enterActive();
    return true;
}

[[gnu::noinline]] bool DeferredWork::tryDefer(LoopWork& work) noexcept {
    GroupQueue* queue = nullptr;
    try {
        queue = &groups_.open(work.group());
    } catch (const std::bad_alloc&) {
        // Work that has come must not be lost, so without a list it runs now, in the loop's own time.
        steps_.chargeToLoop();
        thisGroup = work.group();
        return false;
    }

    // A stop ends only when no group has work, which alarms that keep coming due could put off for ever.
    if (stopPolicy_.stopping() && queue->deferred.empty()) {
        groups_.enter(*queue);
        return false;
    }
    defer(*queue, work);
    return true;
}

void DeferredWork::defer(GroupQueue& queue, LoopWork& work) noexcept {
    ++lastNumber_;
    work.number_ = lastNumber_;
    work.wait_ = TimedWait{groups_.startOfNewWait(), 1};
    queue.deferred.push_back(work);
    groups_.workAdded(queue);
}

void DeferredWork::runFirst(GroupQueue& queue) noexcept {
    LoopWork& work = queue.deferred.front();
    queue.deferred.pop_front();
    groups_.recordWait(queue, work.wait_);
    work.runDeferred();
}

void DeferredWork::runSlice() noexcept {
    GroupQueue& queue = groups_.active();
    if (stopPolicy_.stopping()) {
        runAllOf(queue); // so that the list empties, and new work need not join it
    } else {
        do {
            runFirst(queue);
        } while (!queue.deferred.empty() && !steps_.sliceIsUsedUp());
    }
    steps_.endStep();
}

void DeferredWork::runAllOf(GroupQueue& queue) noexcept {
    const std::uint64_t last = lastNumber_;
    while (hasWorkUpTo(queue, last)) runFirst(queue);
}

void DeferredWork::runAll() noexcept {
    for (const GroupId group : allGroups()) {
        GroupQueue* queue = groups_.find(group);
        if (queue == nullptr || queue->deferred.empty()) continue;
        groups_.enter(*queue);
        runAllOf(*queue);
    }
}

void DeferredWork::recordBacklog(GroupId group) noexcept {
    if (GroupQueue* queue = groups_.find(group)) queue->deferredBacklogEnd = lastNumber_;
}

bool DeferredWork::backlogRemains(GroupId group) const noexcept {
    const GroupQueue* queue = groups_.find(group);
    return queue != nullptr && hasWorkUpTo(*queue, queue->deferredBacklogEnd);
}

bool DeferredWork::hasWorkOutside(GroupId group) const noexcept {
    const auto isOtherWithWork = [&](GroupId each) { return each != group && !groups_[each].deferred.empty(); };
    return isOtherWithWork(groups_.active().group()) || std::ranges::any_of(groups_.waiting(), isOtherWithWork);
}

bool DeferredWork::hasWorkUpTo(const GroupQueue& queue, std::uint64_t number) noexcept {
    return !queue.deferred.empty() && queue.deferred.front().number_ <= number;
}

} // namespace pinwheel::detail
