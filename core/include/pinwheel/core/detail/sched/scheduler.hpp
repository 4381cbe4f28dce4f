#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/detail/diag/misuse.hpp>
#include <pinwheel/core/detail/platform/platform.hpp>
#include <pinwheel/core/detail/sched/budget.hpp>
#include <pinwheel/core/detail/sched/fiber_control.hpp>
#include <pinwheel/core/detail/time/timer_wheel.hpp>

#include <cstddef>
#include <exception>

namespace pinwheel::detail {

/// A stackless runnable. The loop runs it on the thread's own stack.
class RunnableTask : public Runnable, public Link {
public:
    bool dropped = false; ///< It was parked when a stop came, and runs only to end itself.

    virtual void run() noexcept = 0;

protected:
    ~RunnableTask() = default;
};

/// Decides what runs next on one reactor, and owns the life of its fibers.
///
/// The loop lends the CPU out for a batch of runs. Within the batch each fiber switches straight to the next; the loop
/// gets the CPU back when the batch is spent, the queue is empty, or a job is next.
class Scheduler : NonCopyable {
public:
    Scheduler(const Config& config, LiveStats& liveStats);
    ~Scheduler();

    /// Null on the loop.
    [[nodiscard]] FiberControl* current() const noexcept { return current_; }
    [[nodiscard]] bool mayWait() const noexcept { return mayWait_; }
    void setMayWait(bool mayWait) noexcept { mayWait_ = mayWait; }
    [[nodiscard]] unsigned uncaughtExceptions() const noexcept { return exceptions_->uncaught; }

    /// Queues a runnable if it is parked.
    void wake(Runnable& runnable) noexcept {
        if (!runnable.parked) return;
        runnable.parked = false;
        (runnable.isFiber ? liveStats_.awakeFibers : liveStats_.awakeTasks).add();
        queue_.push(runnable);
    }

    /// Suspends the current fiber until something calls `wake` on it.
    [[gnu::always_inline]] void park() noexcept {
        Context& self = current_->context;
        switchContext(&self, leaveParked());
    }

    /// Sends the current fiber to the back of the queue.
    [[gnu::always_inline]] void requeue() noexcept {
        Context& self = current_->context;
        if (const Context* next = leaveRunnable()) switchContext(&self, *next);
    }

    [[nodiscard]] Budget& budget() noexcept { return budget_; }

    /// Takes a stack for a new fiber. Throws at `maxFibers`, or if the kernel gives none. Must be followed by `launch`
    /// or `abandon`.
    [[nodiscard]] FiberControl& reserve(StopRole role);
    [[nodiscard]] bool isFull() const noexcept { return liveStats_.liveFibers.get() >= config_.maxFibers; }
    void abandon(FiberControl& fiber) noexcept;
    /// Makes the fiber live but parked, with its frames below `top`.
    void launch(FiberControl& fiber, FiberBody& body, std::byte* top, const Label& label) noexcept;
    /// Frees a fiber that has ended, and reports the exception that nobody took from it.
    void dispose(FiberControl& fiber) noexcept;

    void cancel(FiberControl& fiber, CancelScope& scope) noexcept;
    /// Cancels every fiber but those that answer to a caller. It visits only those that are new since the last time.
    void cancelAll() noexcept;

    /// Queues a new job.
    void addJob(RunnableTask& job);
    void removeJob(RunnableTask& job) noexcept;

    /// Has the loop take its turn at the next switch.
    void endBatch() noexcept { runsLeft_ = 0; }

    /// Cancels the fibers, and from now on also those that anything but clean-up starts.
    void beginStop() noexcept;
    void endStop() noexcept { stopping_ = false; }
    [[nodiscard]] bool stopping() const noexcept { return stopping_; }
    /// During a stop only.
    [[nodiscard]] bool anyFiberCleansUp() const noexcept { return fibersCleaningUp_ != 0; }

    /// For `ExternalWork`.
    void beginWorkElsewhere() noexcept { ++workElsewhere_; }
    void endWorkElsewhere() noexcept { --workElsewhere_; }
    [[nodiscard]] bool hasWorkElsewhere() const noexcept { return workElsewhere_ != 0; }

    /// Runs up to `limit` fibers and jobs, and gives how many. Loop only.
    int runBatch(int limit) noexcept;
    /// Runs a parked fiber, ahead of the queue, until it first waits or ends. Loop only.
    void runNow(FiberControl& fiber) noexcept;

    /// Says what has the CPU from now on.
    void show(const Label* label) noexcept { liveStats_.running.store(label, std::memory_order_release); }
    /// Changes what the current fiber is shown as.
    void relabel(const Label& label) noexcept { show(current_->label = &label); }
    [[nodiscard]] const Label* shown() const noexcept { return liveStats_.running.load(std::memory_order_relaxed); }
    /// Hands an exception that nobody can catch to `Config::onUnhandledException`.
    void reportUnhandled(const std::exception_ptr& error, const Label& origin) noexcept;

    [[nodiscard]] Clock::time_point now() const noexcept {
        return config_.clock != nullptr ? config_.clock->now() : realNow();
    }
    [[nodiscard]] const Config& config() const noexcept { return config_; }
    [[nodiscard]] LiveStats& liveStats() const noexcept { return liveStats_; }
    [[nodiscard]] RunQueue& queue() noexcept { return queue_; }
    [[nodiscard]] TimerWheel& timers() noexcept { return timers_; }
    [[nodiscard]] const StackPool& stacks() const noexcept { return stacks_; }
    /// The live fibers, oldest first.
    [[nodiscard]] const List<FiberControl>& fibers() const noexcept { return fibers_; }

private:
    // These do all of a switch but the jump, and give the context to jump to.
    [[nodiscard]] const Context& leaveParked() noexcept;
    /// Null if the fiber would be next itself.
    [[nodiscard]] const Context* leaveRunnable() noexcept;
    [[nodiscard]] const Context& leaveLoopFor(FiberControl& fiber) noexcept;
    [[nodiscard]] const Context& enterNext() noexcept;
    [[nodiscard]] const Context& enter(FiberControl& fiber) noexcept;

    /// Whether what is running now is clean-up, whose new fibers a stop leaves alone.
    [[nodiscard]] bool sparesChildren() const noexcept;
    void joinStop(FiberControl& fiber) noexcept;
    void lendTo(FiberControl& fiber) noexcept;
    /// Hot, since a compiler takes a function that never returns for one that is seldom run.
    [[noreturn, gnu::hot]] static void fiberMain(Transfer transfer) noexcept;

    FiberControl* current_ = nullptr;
    bool mayWait_ = false;
    bool stopping_ = false;
    int runsLeft_ = 0;
    Budget budget_;
    ExceptionState* exceptions_;
    LiveStats& liveStats_;
    RunQueue queue_;
    Context loop_;

    const Config& config_;
    std::uint64_t lastFiberId_ = 0;
    std::uint64_t lastFiberIdCancelled_ = 0; ///< By `cancelAll`.
    std::size_t fibersCleaningUp_ = 0;       ///< Counted during a stop only.
    std::size_t workElsewhere_ = 0;
    std::size_t stacksInUse_ = 0;
    List<FiberControl> fibers_;
    List<RunnableTask> jobs_;
    StackPool stacks_;
    TimerWheel timers_;
};

/// Null on a thread that has no reactor.
extern thread_local constinit Scheduler* thisScheduler [[gnu::tls_model("initial-exec")]];

[[noreturn, gnu::cold]] void refuseWithoutReactor(const char* what) noexcept;
[[noreturn, gnu::cold]] void refuseToWait(const char* what) noexcept;

/// The scheduler, for a call named `what` that needs a reactor.
[[nodiscard]] inline Scheduler& schedulerFor(const char* what) noexcept {
    Scheduler* scheduler = thisScheduler;
    if (scheduler == nullptr) refuseWithoutReactor(what);
    return *scheduler;
}

/// The check on entry to every call that may wait, whether or not this one will.
inline Scheduler& requireFiber(const char* what) noexcept {
    Scheduler* scheduler = thisScheduler;
    if (scheduler == nullptr || !scheduler->mayWait()) refuseToWait(what);
    return *scheduler;
}

/// The current fiber, for a call named `what` that needs one but does not wait.
[[nodiscard]] inline FiberControl& currentFiberFor(const char* what) noexcept {
    FiberControl* fiber = schedulerFor(what).current();
    if (fiber == nullptr) misuse(what, "was called outside a fiber");
    return *fiber;
}

/// Destroys the current fiber's FiberLocals, which may wait. A fiber that itself tells others of its end must do this
/// first, since they may then free what the locals refer to.
void destroyFiberLocals() noexcept;

/// Runs users' code on the loop, under its label. False if it threw, which is reported.
template <std::invocable F>
bool runGuarded(Scheduler& scheduler, const Label& label, F&& function) noexcept {
    scheduler.liveStats().guardedRuns.add();
    scheduler.show(&label);
    bool returned = true;
    try {
        std::forward<F>(function)();
    } catch (...) {
        returned = false;
        scheduler.reportUnhandled(std::current_exception(), label);
    }
    scheduler.show(nullptr);
    return returned;
}

} // namespace pinwheel::detail
