#include <pinwheel/core/detail/sched/group_queues.hpp>

#include "loop/step_timer.hpp"

#include <pinwheel/core/scheduling_group.hpp>

namespace pinwheel::detail {

GroupQueues::GroupQueues(LiveStats& liveStats, StepTimer& steps)
    : activeRunnables_{steps.slice()}, liveStats_{liveStats}, steps_{steps},
      policy_{{.headStart = steps.sharedTurn(), .maxDebt = steps.toCycles(std::chrono::seconds{1})}} {
    active_ = &makeQueue(GroupId::Main);
}

GroupQueue& GroupQueues::makeQueue(GroupId group) {
    std::unique_ptr<GroupQueue>& queue = queues_[indexOf(group)];
    queue = std::make_unique<GroupQueue>(liveStats_.groups.open(group), steps_.slice());
    return *queue;
}

void GroupQueues::reserveSlotOfRival(GroupId group) {
    open(group).runnablesWhileInactive.reserveSlot();
    ++slotsOfRivals_;
}

void GroupQueues::workAdded(GroupQueue& queue) noexcept {
    const GroupId group = queue.group();
    if (isActive(group) || policy_.isWaiting(group)) return;
    settle(); // first, since the time before this group had work is no debt to it
    policy_.addWaiting(group, effectiveShares(group));
    if (!policy_.isOwed(activeGroup_)) rivalHasWoken_ = true;
}

GroupQueue& GroupQueues::beginTurn() noexcept {
    if (anyIsWaiting()) [[unlikely]]
        enterOwedGroup();
    enterActive();
    activeRunnables_.restartSamplingIfStale(steps_.stepStart());
    return *active_;
}

[[gnu::noinline]] void GroupQueues::enterOwedGroup() noexcept {
    followChangesOfShares();
    const bool goesOn = activeHasWork() && activeIsOwed();
    if (!goesOn) enter((*this)[waiting().front()]);
    rivalHasWoken_ = false;
}

void GroupQueues::enterActive() noexcept {
    steps_.chargeTo(active_->account);
    thisGroup = activeGroup_;
}

void GroupQueues::followChangesOfShares() noexcept {
    const std::uint64_t version = sharesVersion();
    if (version == sharesVersion_) return;
    sharesVersion_ = version;
    for (const GroupId group : allGroups()) policy_.reweigh(group, effectiveShares(group));
}

void GroupQueues::enter(GroupQueue& queue) noexcept {
    steps_.chargeTo(queue.account); // first, so that the last group's time is final when it is settled
    thisGroup = queue.group();
    if (&queue != active_) [[unlikely]]
        activate(queue);
}

[[gnu::noinline]] void GroupQueues::activate(GroupQueue& queue) noexcept {
    settle();
    if (activeHasWork()) policy_.addWaiting(activeGroup_, effectiveShares(activeGroup_));

    slotsOfRivals_ += activeRunnables_.slotsReserved();
    std::swap(activeRunnables_, active_->runnablesWhileInactive);
    std::swap(activeRunnables_, queue.runnablesWhileInactive);
    slotsOfRivals_ -= activeRunnables_.slotsReserved();

    active_ = &queue;
    activeGroup_ = queue.group();
    policy_.removeWaiting(activeGroup_);
    rivalHasWoken_ = false;
    policy_.catchUp(activeGroup_, effectiveShares(activeGroup_));
}

bool GroupQueues::activeIsOwed() noexcept {
    if (!anyIsWaiting()) return true;
    settle();
    return policy_.isOwed(activeGroup_);
}

void GroupQueues::settle() noexcept {
    const Cycles busy = std::max(steps_.busyCyclesOf(active_->account), active_->settledBusy);
    policy_.charge(activeGroup_, busy - active_->settledBusy, effectiveShares(activeGroup_));
    active_->settledBusy = busy;
}

unsigned GroupQueues::effectiveShares(GroupId group) const noexcept {
    if (allAreEqual_) return sharesOfMain;
    return boosts_[indexOf(group)] != 0 ? SchedulingGroup::maxShares : sharesOf(group);
}

void GroupQueues::beginBoost(GroupId group) noexcept {
    ++boosts_[indexOf(group)];
    policy_.reweigh(group, effectiveShares(group));
}

void GroupQueues::endBoost(GroupId group) noexcept {
    --boosts_[indexOf(group)];
    policy_.reweigh(group, effectiveShares(group));
}

void GroupQueues::beginStop() noexcept {
    allAreEqual_ = true;
    for (const GroupId group : allGroups()) policy_.forgiveDebt(group);
}

Cycles GroupQueues::startOfNewWait() const noexcept { return steps_.read() - backdating_; }

void GroupQueues::beginTiming(RunQueue& queue) noexcept {
    const Cycles time = steps_.read();
    queue.timeLastPush(time, time - backdating_);
}

void GroupQueues::endTiming(Runnable& runnable) noexcept {
    recordWait(*active_, std::exchange(runnable.timedWait, {}));
}

void GroupQueues::recordWait(GroupQueue& queue, TimedWait wait) const noexcept {
    const Cycles length = wait.lengthAt(steps_.read());
    queue.account.delays.add(steps_.toDuration(length), wait.weight());
}

} // namespace pinwheel::detail
