#include "time/deadline_gate.hpp"

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {

void DeadlineTimer::expire() noexcept { thisReactor->deadlines.add(*this); }

void DeadlineGate::add(DeadlineTimer& timer) noexcept {
    const GroupId group = timer.waitingGroup();
    Lane& lane = lanes_[indexOf(group)];
    lane.group = group;
    if (timer.waitsForOtherGroups()) lane.nextBacklogNeedsGrace = true;
    if (holding_.empty()) graceTakenUntil_ = steps_.stepStart();
    lane.awaitingNextBacklog.push_back(timer); // first, since what the idlers find may destroy the timer
    if (!hasPolled_) pollEveryIdler();
    hasPolled_ = true;
    release(lane);
    if (lane.holdsAny() && !lane.is_linked()) holding_.push_back(lane);
}

void DeadlineGate::release() noexcept {
    const Cycles graceUsed = takeGraceOfTurn();
    for (Lane& lane : holding_) {
        lane.graceLeft -= std::min(lane.graceLeft, graceUsed);
        release(lane);
    }
    holding_.remove_if([](const Lane& lane) { return !lane.holdsAny(); });
}

/// A turn uses up its own length of each grace. But one long step must not end a grace, and a counter that stands still
/// must not make one last for ever.
Cycles DeadlineGate::takeGraceOfTurn() noexcept {
    constexpr Cycles mostTurnsInASlice = 128;
    const Cycles length = steps_.stepStart() - graceTakenUntil_;
    graceTakenUntil_ = steps_.stepStart();
    return std::clamp(length, std::max<Cycles>(slice_ / mostTurnsInASlice, 1), slice_);
}

void DeadlineGate::release(Lane& lane) noexcept {
    while (lane.holdsAny() && !backlogRemains(lane)) {
        lane.awaitingBacklog.clear_and_dispose([](DeadlineTimer* timer) { timer->timeOut(); });
        if (lane.awaitingNextBacklog.empty()) return;
        lane.awaitingBacklog.swap(lane.awaitingNextBacklog);
        recordBacklog(lane);
    }
}

void DeadlineGate::pollEveryIdler() noexcept {
    steps_.claimForPoll();
    thisScheduler->activities().changeTo(ActivityId::Loop);
    if (epollIdler_) epollIdler_->fetchAll();
    idlers_.callbacks().forEach([&](CallbackEntry& entry) {
        if (entry.id != epollIdlerId) idlers_.callGuarded(entry, [&] { entry.callback(Duration::zero()); });
    });
    idlers_.pollWaitables();
}

void DeadlineGate::recordBacklog(Lane& lane) noexcept {
    idlers_.waitables().forEach([&](WaitableEntry& entry) {
        if (entry.queue != nullptr) entry.queue->recordBacklog(lane.group);
    });
    lane.idlersHaveBacklog = true;
    lane.graceLeft = lane.nextBacklogNeedsGrace ? slicesOfGrace * slice_ : 0;
    lane.nextBacklogNeedsGrace = false;
}

bool DeadlineGate::backlogRemains(Lane& lane) noexcept {
    if (lane.idlersHaveBacklog) {
        const auto remains = [&](const QueueIdler& idler) { return idler.backlogRemains(lane.group); };
        if (idlers_.anyQueueIdler(remains)) return true;
        lane.idlersHaveBacklog = false;
        deferred_.recordBacklog(lane.group); // only now, since an idler may serve its backlog by deferring it
    }
    if (deferred_.backlogRemains(lane.group)) return true;

    if (!hasArrivalsOutside(lane.group)) lane.graceLeft = 0;
    return lane.graceLeft != 0;
}

bool DeadlineGate::hasArrivalsOutside(GroupId group) const noexcept {
    if (groupCount() == 1) return false;
    const auto hasWork = [group](const QueueIdler& idler) { return idler.mayHaveWorkOutside(group); };
    return deferred_.hasWorkOutside(group) || idlers_.anyQueueIdler(hasWork);
}

} // namespace pinwheel::detail
