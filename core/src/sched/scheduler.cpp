#include <pinwheel/core/detail/sched/scheduler.hpp>

#include "sched/fiber_extras.hpp"

#include <pinwheel/core/detail/diag/logging.hpp>
#include <pinwheel/core/detail/sched/wait.hpp>

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <ranges>

namespace pinwheel::detail {
namespace {

/// Valid while `error` is.
std::string_view textOf(const std::exception_ptr& error) noexcept {
    try {
        std::rethrow_exception(error);
    } catch (const std::exception& exception) {
        return exception.what();
    } catch (...) {
        return "an exception that is no std::exception";
    }
}

[[noreturn, gnu::cold, gnu::noinline]] void refuseFiber(std::size_t number) {
    throw std::system_error{Error::TooManyFibers, fmt::format("cannot spawn fiber {}", number)};
}

/// With many fibers, a switch costs mostly cache and TLB misses. A fiber's record says where its registers are, so the
/// record is fetched some turns before them.
[[gnu::always_inline]] inline void prefetchUpcoming(const RunQueue& queue) noexcept {
    constexpr std::size_t recordsAhead = 12;
    constexpr std::size_t registersAhead = 4;
    if (queue.size() <= recordsAhead) return;
    __builtin_prefetch(&queue[recordsAhead], 1);
    if (const Runnable& soon = queue[registersAhead]; soon.isFiber) {
        const auto* registers = static_cast<const std::byte*>(static_cast<const FiberControl&>(soon).context.registers);
        __builtin_prefetch(registers, 1);
        __builtin_prefetch(registers + 64, 1);
    }
}

} // namespace

thread_local constinit Scheduler* thisScheduler = nullptr;

Scheduler::Scheduler(const Config& config, LiveStats& liveStats)
    : exceptions_{reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals())}, liveStats_{liveStats}, config_{config},
      stacks_{config} {
    adoptThread(loop_);
}

Scheduler::~Scheduler() {
    if (stacksInUse_ != 0) misuse("a Reactor", "was destroyed before a Fiber object of its own");
}

[[gnu::always_inline]] inline const Context& Scheduler::enter(FiberControl& fiber) noexcept {
    current_ = &fiber;
    budget_.renew();
    *exceptions_ = fiber.context.exceptions;
    liveStats_.switches.add();
    show(fiber.label);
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

[[gnu::noinline]] const Context* Scheduler::leaveRunnable() noexcept {
    if (queue_.empty() && runsLeft_ != 0) {
        --runsLeft_;
        budget_.renew();
        return nullptr;
    }
    current_->context.exceptions = *exceptions_;
    queue_.push(*current_);
    return &enterNext();
}

[[gnu::noinline]] const Context& Scheduler::leaveLoopFor(FiberControl& fiber) noexcept {
    mayWait_ = true;
    loop_.exceptions = *exceptions_;
    liveStats_.inFiber.set(1);
    return enter(fiber);
}

[[gnu::always_inline]] inline void Scheduler::lendTo(FiberControl& fiber) noexcept {
    switchContext(&loop_, leaveLoopFor(fiber));
    liveStats_.inFiber.set(0);
    mayWait_ = false;
    current_ = nullptr;
    show(nullptr);
}

int Scheduler::runBatch(int limit) noexcept {
    runsLeft_ = limit;
    while (runsLeft_ != 0 && !queue_.empty()) {
        --runsLeft_;
        Runnable& next = queue_.pop();
        if (next.isFiber) {
            lendTo(static_cast<FiberControl&>(next));
        } else {
            static_cast<RunnableTask&>(next).run();
        }
    }
    return limit - std::exchange(runsLeft_, 0);
}

void Scheduler::runNow(FiberControl& fiber) noexcept {
    fiber.parked = false;
    liveStats_.awakeFibers.add();
    lendTo(fiber); // no batch is under way, so the CPU comes straight back
}

FiberControl& Scheduler::reserve(StopRole role) {
    if (isFull() && role != StopRole::CleanUp) [[unlikely]]
        refuseFiber(config_.maxFibers + 1);
    queue_.admit();
    Stack stack{};
    try {
        stack = stacks_.acquire();
    } catch (...) {
        queue_.dismiss();
        throw;
    }
    ++stacksInUse_;
    recycleStack({stacks_.bottomOf(stack), stack.top});
    auto* fiber = new (stack.top - sizeof(FiberControl)) FiberControl;
    fiber->stack = stack;
    fiber->role = role;
    return *fiber;
}

void Scheduler::abandon(FiberControl& fiber) noexcept {
    // The record is left as it is, not destroyed: stale handles still read its id.
    queue_.dismiss();
    --stacksInUse_;
    stacks_.release(fiber.stack);
}

bool Scheduler::sparesChildren() const noexcept {
    return current_ != nullptr && !cancellationIsDue(*this) &&
           (current_->role != StopRole::Delegated || current_->cleansUp());
}

void Scheduler::joinStop(FiberControl& fiber) noexcept {
    if (fiber.cleansUp()) ++fibersCleaningUp_;
    if (fiber.role == StopRole::Ordinary && !sparesChildren()) cancel(fiber, fiber.wholeFiber);
}

void Scheduler::launch(FiberControl& fiber, FiberBody& body, std::byte* top, const Label& label) noexcept {
    fiber.isFiber = true;
    if (stopping_) [[unlikely]]
        joinStop(fiber);
    fiber.parked = true;
    fiber.id = ++lastFiberId_;
    fiber.body = &body;
    fiber.label = &label;
    makeContext(fiber.context, {stacks_.bottomOf(fiber.stack), top}, fiberMain);
    fibers_.push_back(fiber);
    liveStats_.liveFibers.add();
}

void Scheduler::fiberMain(Transfer transfer) noexcept {
    Scheduler& self = *thisScheduler;
    startContext(transfer, self.loop_);
    FiberControl& fiber = *self.current_;
    fiber.body->run();
    if (fiber.extras != nullptr) fiber.extras->destroyLocals();

    if (self.stopping_ && fiber.cleansUp()) [[unlikely]]
        --self.fibersCleaningUp_;
    fiber.id = 0;
    if (fiber.joiner != nullptr) fiber.joiner->complete();
    if (fiber.detached) self.dispose(fiber);
    fiber.unlink();
    self.liveStats_.awakeFibers.subtract();
    self.liveStats_.liveFibers.subtract();
    switchContext(nullptr, self.enterNext());
    __builtin_unreachable();
}

void Scheduler::dispose(FiberControl& fiber) noexcept {
    if (const std::exception_ptr error = fiber.body->dispose()) [[unlikely]]
        reportUnhandled(error, *fiber.label);
    if (fiber.extras != nullptr) [[unlikely]] {
        const std::lock_guard lock{liveStats_.labels};
        if (shown() == fiber.label) show(nullptr);
        delete fiber.extras;
    }
    abandon(fiber);
}

void Scheduler::cancel(FiberControl& fiber, CancelScope& scope) noexcept {
    if (scope.cancelled) return;
    if (stopping_ && &scope == &fiber.wholeFiber && !fiber.cleansUp()) ++fibersCleaningUp_;
    scope.cancelled = true;
    ++fiber.cancelledScopes;
    wake(fiber); // its wait decides whether to throw, or to park again
}

void Scheduler::cancelAll() noexcept {
    const auto isOld = [this](const FiberControl& fiber) {
        return !fiber.ended() && fiber.id <= lastFiberIdCancelled_;
    };
    const auto firstNew = std::find_if(fibers_.rbegin(), fibers_.rend(), isOld).base();
    for (FiberControl& fiber : std::ranges::subrange{firstNew, fibers_.end()}) {
        if (fiber.role == StopRole::Ordinary && !fiber.ended()) cancel(fiber, fiber.wholeFiber);
    }
    lastFiberIdCancelled_ = lastFiberId_;
}

void Scheduler::beginStop() noexcept {
    stopping_ = true;
    const auto cleansUp = [](const FiberControl& fiber) { return !fiber.ended() && fiber.cleansUp(); };
    fibersCleaningUp_ = static_cast<std::size_t>(std::ranges::count_if(fibers_, cleansUp));
    cancelAll();
    for (RunnableTask& job : jobs_) {
        job.dropped = job.parked;
        wake(job);
    }
}

void Scheduler::addJob(RunnableTask& job) {
    queue_.admit();
    jobs_.push_back(job);
    queue_.push(job);
    liveStats_.awakeTasks.add();
}

void Scheduler::removeJob(RunnableTask& job) noexcept {
    job.unlink();
    liveStats_.awakeTasks.subtract();
    queue_.dismiss();
}

void Scheduler::reportUnhandled(const std::exception_ptr& error, const Label& origin) noexcept {
    const bool couldWait = std::exchange(mayWait_, false);
    try {
        if (config_.onUnhandledException) {
            config_.onUnhandledException(error, origin.describe());
        } else {
            logMessage(LogLevel::Error, fmt::format("{} failed: {}", origin.describe(), textOf(error)));
        }
    } catch (...) {
        const char* reporter = config_.onUnhandledException ? "Config::onUnhandledException" : "reporting an exception";
        logMadeMessage(LogLevel::Error,
                       [&] { return fmt::format("{} failed: {}", reporter, textOf(std::current_exception())); });
    }
    mayWait_ = couldWait;
}

} // namespace pinwheel::detail
