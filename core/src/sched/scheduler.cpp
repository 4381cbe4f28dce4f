#include <pinwheel/core/detail/sched/scheduler.hpp>

#include <cxxabi.h>

namespace pinwheel::detail {
namespace {

/// With many fibers, a switch costs mostly cache and TLB misses. A fiber's record says where its registers are, so the
/// record is fetched some turns before the registers.
[[gnu::always_inline]] inline void prefetchUpcoming(const RunQueue& queue) noexcept {
    constexpr std::size_t recordsAhead = 12;
    constexpr std::size_t registersAhead = 4;
    if (queue.size() <= recordsAhead) return;
    __builtin_prefetch(&queue[recordsAhead], 1);

    const Runnable& soon = queue[registersAhead];
    if (!soon.isFiber) return;
    const auto* registers = static_cast<const std::byte*>(static_cast<const FiberControl&>(soon).context.registers);
    __builtin_prefetch(registers, 1);
    __builtin_prefetch(registers + 64, 1);
}

} // namespace

thread_local constinit Scheduler* thisScheduler = nullptr;

Scheduler::Scheduler(LiveStats& liveStats, StepTimer& steps)
    : exceptions_{reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals())}, liveStats_{liveStats},
      groups_{liveStats, steps}, activities_{liveStats, steps} {
    adoptThread(loop_);
}

[[gnu::always_inline]] inline const Context& Scheduler::enter(FiberControl& fiber) noexcept {
    current_ = &fiber;
    budget_.renew();
    *exceptions_ = fiber.context.exceptions;
    liveStats_.counters.of<&ReactorStats::numContextSwitches>().add();
    liveStats_.setRunning(fiber.label);
    liveStats_.setRunningActivity(fiber.activity);
    return fiber.context;
}

[[gnu::always_inline]] inline const Context& Scheduler::enterNext() noexcept {
    RunQueue& queue = groups_.activeRunnables();
    if (runsLeft_ == 0 || queue.empty() || !queue[0].takesDirectSwitch || activities_.isTiming()) {
        *exceptions_ = loop_.exceptions;
        return loop_;
    }
    --runsLeft_;
    auto& next = static_cast<FiberControl&>(queue.pop());
    prefetchUpcoming(queue);
    return enter(next);
}

[[gnu::noinline]] const Context& Scheduler::leaveParked() noexcept {
    current_->parked = true;
    current_->context.exceptions = *exceptions_;
    liveStats_.awakeFibers.subtract();
    return enterNext();
}

[[gnu::noinline]] const Context& Scheduler::leaveRunnable() noexcept {
    current_->context.exceptions = *exceptions_;
    RunQueue& queue = groups_.activeRunnables();
    queue.push(*current_);
    if (queue.lastPushMustBeTimed()) [[unlikely]]
        return leaveRunnableTimed();
    return enterNext();
}

[[gnu::noinline]] const Context& Scheduler::leaveRunnableTimed() noexcept {
    groups_.beginTiming(groups_.activeRunnables());
    return enterNext();
}

[[gnu::hot]] const Context& Scheduler::leaveEnded() noexcept {
    liveStats_.awakeFibers.subtract();
    return enterNext();
}

[[gnu::noinline]] const Context& Scheduler::leaveLoopFor(FiberControl& fiber) noexcept {
    activities_.beginInterval(fiber.activity);
    chooseNextSwitch(fiber);
    mayWait_ = true;
    loop_.exceptions = *exceptions_;
    liveStats_.runningFibers.set(1);
    return enter(fiber);
}

[[gnu::always_inline]] inline void Scheduler::switchFromLoop(FiberControl& fiber) noexcept {
    switchContext(&loop_, leaveLoopFor(fiber));
    liveStats_.runningFibers.set(0);
    mayWait_ = false;
    current_ = nullptr;
    liveStats_.setRunning(nullptr);
}

void Scheduler::pushToRival(Runnable& runnable) noexcept {
    GroupQueue& queue = groups_[runnable.group];
    push(queue.runnablesWhileInactive, runnable);
    groups_.workAdded(queue);
    if (groups_.rivalHasWoken()) endBatch();
}

void Scheduler::moveCurrentFiberTo(GroupId group, Place place) noexcept {
    current_->group = group;
    groups_.enter(groups_[group]);
    endBatch();
    if (!mayWait_) return;
    const bool othersComeFirst = place == Place::BehindQueued && !groups_.activeRunnables().empty();
    // Without the wait, a fiber could have any amount of one group's time, in the turns of another.
    if (othersComeFirst || !groups_.activeIsOwed()) requeue();
}

int Scheduler::runBatch(int limit) noexcept {
    RunQueue& queue = groups_.activeRunnables();
    runsLeft_ = limit;
    while (runsLeft_ != 0 && !queue.empty()) {
        --runsLeft_;
        Runnable& next = queue.pop();
        prefetchUpcoming(queue);
        if (next.timedWait.isSet()) [[unlikely]]
            groups_.endTiming(next);
        if (next.isFiber) {
            switchFromLoop(static_cast<FiberControl&>(next));
        } else {
            static_cast<RunnableTask&>(next).run();
        }
    }
    const int runs = limit - runsLeft_;
    runsLeft_ = 0;
    return runs;
}

void Scheduler::runNow(FiberControl& fiber) noexcept {
    const GroupId group = fiber.group;
    if (!groups_.isActive(group)) [[unlikely]]
        groups_.enter(groups_[group]);
    liveStats_.awakeFibers.add();
    switchFromLoop(fiber); // no batch is under way, so the CPU comes straight back
    if (!groups_.isActive(group)) [[unlikely]]
        groups_.enter(groups_[group]); // the fiber waits inside `runIn`
}

void Scheduler::parkTask(RunnableTask& task) noexcept {
    task.parked = true;
    liveStats_.awakeTasks.subtract();
}

void Scheduler::endTask(RunnableTask& task) noexcept {
    liveStats_.awakeTasks.subtract();
    releaseSlot(task.group);
}

} // namespace pinwheel::detail
