#include "loop/deferred_work.hpp"

#include "loop/reactor_state.hpp"

#include <algorithm>
#include <new>

namespace pinwheel::detail {

bool LoopWork::beginOrDefer() noexcept { return thisReactor->deferred.beginOrDefer(*this); }

void LoopWork::deferAgain() noexcept { thisReactor->deferred.defer(thisScheduler->groups()[group_], *this); }

[[gnu::always_inline]] inline bool DeferredWork::beginOrDefer(LoopWork& work) noexcept {
    GroupQueue& active = groups_.active();
    const bool isAlone = groups_.isActive(work.group()) && !groups_.anyIsWaiting() && active.deferred.empty();
    if (!isAlone) [[unlikely]]
        return beginOrDeferAmongRivals(work);
    groups_.enter(active);
    return true;
}

[[gnu::noinline]] bool DeferredWork::beginOrDeferAmongRivals(LoopWork& work) noexcept {
    GroupQueue* queue = nullptr;
    try {
        queue = &groups_.open(work.group());
    } catch (const std::bad_alloc&) {
        // Work that has come must not be lost, so without a list it runs now, in the loop's own time.
        steps_.chargeTo(nullptr);
        thisGroup = work.group();
        return true;
    }

    // A stop ends only when no group has work, which alarms that keep coming due could put off for ever.
    if (stopPolicy_.stopping() && queue->deferred.empty()) {
        groups_.enter(*queue);
        return true;
    }
    defer(*queue, work);
    return false;
}

void DeferredWork::defer(GroupQueue& queue, LoopWork& work) noexcept {
    ++lastNumber_;
    work.number_ = lastNumber_;
    work.wait_ = TimedWait{steps_.read(), 1};
    queue.deferred.push_back(work);
    groups_.workAdded(queue);
}

void DeferredWork::runSlice() noexcept {
    GroupQueue& queue = groups_.active();
    do {
        LoopWork& work = queue.deferred.front();
        queue.deferred.pop_front();
        queue.account.addDelay(steps_.toDuration(work.wait_.lengthAt(steps_.read())), work.wait_.weight());
        work.runDeferred();
    } while (!queue.deferred.empty() && !steps_.sliceIsUsedUp());
    steps_.endStep();
}

void DeferredWork::runOutOfTurn() noexcept {
    // Running work reorders the groups that wait, so this goes by a copy.
    std::array<GroupId, maxGroups> groups{groups_.active().group()};
    const auto end = std::ranges::copy(groups_.waiting(), groups.begin() + 1).out;
    for (const GroupId group : std::ranges::subrange{groups.begin(), end}) {
        if (groups_[group].deferred.empty()) continue;
        groups_.enter(groups_[group]);
        runSlice();
    }
}

bool DeferredWork::backlogRemains() const noexcept {
    const auto hasBacklog = [this](GroupId group) {
        const List<LoopWork>& deferred = groups_[group].deferred;
        return !deferred.empty() && deferred.front().number_ <= backlogEnd_;
    };
    return hasBacklog(groups_.active().group()) || std::ranges::any_of(groups_.waiting(), hasBacklog);
}

} // namespace pinwheel::detail
