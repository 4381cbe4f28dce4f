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

Scheduler::Scheduler(LiveStats& liveStats)
    : exceptions_{reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals())}, liveStats_{liveStats} {
    adoptThread(loop_);
}

[[gnu::always_inline]] inline const Context& Scheduler::enter(FiberControl& fiber) noexcept {
    current_ = &fiber;
    budget_.renew();
    *exceptions_ = fiber.context.exceptions;
    liveStats_.counters.of<&ReactorStats::numContextSwitches>().add();
    liveStats_.setRunning(fiber.label);
    return fiber.context;
}

[[gnu::always_inline]] inline const Context& Scheduler::enterNext() noexcept {
    if (runsLeft_ == 0 || queue_.empty() || !queue_[0].isFiber) {
        *exceptions_ = loop_.exceptions;
        return loop_;
    }
    --runsLeft_;
    auto& next = static_cast<FiberControl&>(queue_.pop());
    prefetchUpcoming(queue_);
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
    queue_.push(*current_);
    return enterNext();
}

[[gnu::hot]] const Context& Scheduler::leaveEnded() noexcept {
    liveStats_.awakeFibers.subtract();
    return enterNext();
}

[[gnu::noinline]] const Context& Scheduler::leaveLoopFor(FiberControl& fiber) noexcept {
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

int Scheduler::runBatch(int limit) noexcept {
    runsLeft_ = limit;
    while (runsLeft_ != 0 && !queue_.empty()) {
        --runsLeft_;
        Runnable& next = queue_.pop();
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
    liveStats_.awakeFibers.add();
    switchFromLoop(fiber); // no batch is under way, so the CPU comes straight back
}

void Scheduler::parkTask(RunnableTask& task) noexcept {
    task.parked = true;
    liveStats_.awakeTasks.subtract();
}

void Scheduler::endTask() noexcept {
    liveStats_.awakeTasks.subtract();
    releaseSlot();
}

} // namespace pinwheel::detail
