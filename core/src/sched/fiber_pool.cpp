#include <pinwheel/core/detail/sched/fiber_pool.hpp>

#include "sched/fiber_extras.hpp"

#include <pinwheel/core/detail/diag/unhandled.hpp>
#include <pinwheel/core/detail/sched/stop_policy.hpp>
#include <pinwheel/core/detail/sched/wait.hpp>

#include <fmt/format.h>

#include <new>

namespace pinwheel::detail {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuseFiber(std::size_t number) {
    throw std::system_error{Error::TooManyFibers, fmt::format("cannot spawn fiber {}", number)};
}

} // namespace

thread_local constinit FiberPool* thisFiberPool = nullptr;

FiberPool::FiberPool(const Config& config, Scheduler& scheduler, StopPolicy& stopPolicy, Timers& timers)
    : scheduler_{scheduler}, stopPolicy_{stopPolicy}, liveStats_{scheduler.liveStats()}, maxFibers_{config.maxFibers},
      stacks_{config, timers} {}

FiberPool::~FiberPool() {
    // The tasks have all ended by now, so a slot belongs to a fiber that has not been disposed of.
    if (scheduler_.groups().anySlotIsReserved()) misuse("a Reactor", "was destroyed before a Fiber object of its own");
}

FiberControl& FiberPool::reserve(StopRole role, GroupId group) {
    // The usual case makes no call, so it saves no registers.
    GroupQueues& groups = scheduler_.groups();
    const bool isAdmitted = role != StopRole::CleanUp && liveStats_.liveFibers.get() < maxFibers_;
    const bool hasSlot = groups.isActive(group) && groups.activeRunnables().hasFreeSlot();
    if (!isAdmitted || !hasSlot || !stacks_.hasWarm()) [[unlikely]]
        return reserveSlowly(role, group);
    groups.activeRunnables().reserveSlot();
    return makeRecord(stacks_.acquireWarm(), role, group);
}

FiberControl& FiberPool::reserveSlowly(StopRole role, GroupId group) {
    if (role == StopRole::CleanUp) [[unlikely]] {
        stopPolicy_.beginStopIfPartnerHas();
    } else if (liveStats_.liveFibers.get() >= maxFibers_) [[unlikely]] {
        refuseFiber(maxFibers_ + 1);
    }

    scheduler_.reserveSlot(group);
    Stack stack{};
    try {
        stack = stacks_.acquire();
    } catch (...) {
        scheduler_.releaseSlot(group);
        throw;
    }
    return makeRecord(stack, role, group);
}

[[gnu::always_inline]] inline FiberControl& FiberPool::makeRecord(Stack stack, StopRole role, GroupId group) noexcept {
    recycleStack({stacks_.bottomOf(stack), stack.top});

    auto* fiber = new (stack.top - sizeof(FiberControl)) FiberControl;
    fiber->isFiber = true;
    fiber->group = group;
    fiber->stack = stack;
    fiber->stopRole = role;
    return *fiber;
}

void FiberPool::release(FiberControl& fiber) noexcept {
    // Stale handles still read the record's id, so the record is not destroyed.
    scheduler_.releaseSlot(fiber.group);
    if (fiber.leavesSurplusStack) [[unlikely]] {
        stacks_.releaseAsSurplus(fiber.stack);
    } else {
        stacks_.release(fiber.stack);
    }
}

void FiberPool::launch(FiberControl& fiber, FiberBody& body, std::byte* top, const Label& label,
                       ActivityId activity) noexcept {
    ++lastId_;
    fiber.id = lastId_;
    fiber.body = &body;
    fiber.label = &label;
    fiber.activity = activity;
    fiber.takesDirectSwitch = !scheduler_.activities().alwaysTimes(activity);
    makeContext(fiber.context, {stacks_.bottomOf(fiber.stack), top}, fiberMain);
    fibers_.push_back(fiber);
    liveStats_.liveFibers.add();
    stopPolicy_.fiberStarted(fiber);
}

void FiberPool::fiberMain(Transfer transfer) noexcept {
    FiberPool& pool = *thisFiberPool;
    Scheduler& scheduler = pool.scheduler_;
    scheduler.beginFiber(transfer);
    FiberControl& fiber = *scheduler.current();

    fiber.body->run();
    if (fiber.extras != nullptr) fiber.extras->destroyLocals();

    pool.stopPolicy_.fiberEnded(fiber);
    fiber.id = 0;
    if (fiber.joiner != nullptr) fiber.joiner->complete();
    if (fiber.detached) pool.dispose(fiber);
    fiber.unlink();
    pool.liveStats_.liveFibers.subtract();
    scheduler.exitFiber();
}

void FiberPool::dispose(FiberControl& fiber) noexcept {
    const std::exception_ptr error = fiber.body->dispose();
    if (error) [[unlikely]]
        reportUnhandled(error, *fiber.label);
    if (fiber.extras != nullptr) [[unlikely]]
        deleteExtras(fiber);
    release(fiber);
}

void FiberPool::deleteExtras(FiberControl& fiber) noexcept {
    // The extras hold the label of a named fiber, which another thread may be reading.
    const std::lock_guard lock{liveStats_.labels};
    if (liveStats_.runningNow() == fiber.label) liveStats_.setRunning(nullptr);
    delete fiber.extras;
}

} // namespace pinwheel::detail
