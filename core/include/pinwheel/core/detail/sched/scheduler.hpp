#pragma once

#include <pinwheel/core/detail/activity/activity_meter.hpp>
#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/detail/diag/misuse.hpp>
#include <pinwheel/core/detail/diag/thread_checker.hpp>
#include <pinwheel/core/detail/sched/budget.hpp>
#include <pinwheel/core/detail/sched/fiber_control.hpp>
#include <pinwheel/core/detail/sched/group_queues.hpp>

namespace pinwheel::detail {

/// Decides what runs next on one reactor, and switches to it. Its reactor's thread only.
///
/// A switch through the loop for each fiber would double the cost of a yield. So the loop lends the CPU out for a batch
/// of runs, within which each fiber switches straight to the next. The loop gets the CPU back when the batch is spent,
/// the queue is empty, a task is next, or a run is timed. A batch belongs to one scheduling group, which the loop
/// chooses.
class Scheduler : NonCopyable {
public:
    Scheduler(LiveStats& liveStats, StepTimer& steps);

    /// The fiber that has the CPU. Null on the loop.
    [[nodiscard]] FiberControl* current() const noexcept { return current_; }
    /// False on the loop, and inside a NoSwitchGuard.
    [[nodiscard]] bool mayWait() const noexcept { return mayWait_; }
    void setMayWait(bool mayWait) noexcept { mayWait_ = mayWait; }
    [[nodiscard]] unsigned uncaughtExceptions() const noexcept { return exceptions_->uncaught; }
    [[nodiscard]] Budget& budget() noexcept { return budget_; }
    [[nodiscard]] LiveStats& liveStats() const noexcept { return liveStats_; }
    [[nodiscard]] GroupQueues& groups() noexcept { return groups_; }
    [[nodiscard]] ActivityMeter& activities() noexcept { return activities_; }

    /// Changes the activity of the running code. A fiber keeps it across its waits.
    void setActivity(ActivityId activity) noexcept {
        if (activity == activities_.running()) return;
        activities_.beginInterval(activity);
        if (current_ != nullptr) {
            current_->activity = activity;
            chooseNextSwitch(*current_);
        }
    }
    /// For a fiber or a task that the running code makes.
    [[nodiscard]] ActivityId activityOfNew(const Label& label) const noexcept {
        const ActivityId running = activities_.running();
        return isInherited(running) ? running : label.activity();
    }

    // The run queues.

    /// Makes room in a group's queue for a new fiber or task, so that queueing it can never fail.
    void reserveSlot(GroupId group) { groups_.reserveSlot(group); }
    void releaseSlot(GroupId group) noexcept { groups_.releaseSlot(group); }
    /// Whether any group has work, deferred work included.
    [[nodiscard]] bool hasRunnable() const noexcept { return groups_.hasWork(); }

    /// Queues a runnable that is neither running nor queued.
    void enqueue(Runnable& runnable) noexcept {
        runnable.parked = false;
        (runnable.isFiber ? liveStats_.awakeFibers : liveStats_.awakeTasks).add();
        if (groups_.isActive(runnable.group)) [[likely]] {
            push(groups_.activeRunnables(), runnable);
        } else {
            pushToRival(runnable);
        }
    }

    /// Queues a runnable if it is parked.
    void wake(Runnable& runnable) noexcept {
        if (runnable.parked) enqueue(runnable);
    }

    // For the current fiber.

    /// The first call of a new fiber, which completes the switch to it.
    [[gnu::always_inline]] void beginFiber(Transfer transfer) noexcept { startContext(transfer, loop_); }

    /// Suspends the current fiber until something calls `wake` on it.
    [[gnu::always_inline]] void park() noexcept {
        Context& self = current_->context;
        switchContext(&self, leaveParked());
    }

    /// Sends the current fiber to the back of the queue. If it would be the next to run, it goes on without a switch.
    [[gnu::always_inline]] void requeue() noexcept {
        const bool wouldBeNext = groups_.activeRunnables().empty() && runsLeft_ != 0;
        if (wouldBeNext) {
            --runsLeft_;
            budget_.renew();
            return;
        }
        Context& self = current_->context;
        switchContext(&self, leaveRunnable());
    }

    /// Where a fiber stands among the runnables of a group that is owed the turn.
    enum class Place : std::uint8_t { AheadOfQueued, BehindQueued };
    /// Moves the current fiber to a group in which it has a slot. If it may wait, it waits for that group's turn.
    void moveCurrentFiberTo(GroupId group, Place place) noexcept;

    /// Leaves the current fiber for good.
    [[noreturn, gnu::always_inline]] void exitFiber() noexcept {
        switchContext(nullptr, leaveEnded());
        __builtin_unreachable();
    }

    /// Has the loop take its turn at the next switch.
    void endBatch() noexcept { runsLeft_ = 0; }

    // For a task whose tick has returned. It makes one of these calls.

    void requeueTask(RunnableTask& task) noexcept { push(groups_.activeRunnables(), task); }
    void parkTask(RunnableTask& task) noexcept;
    void endTask(RunnableTask& task) noexcept;

    // For the loop.

    /// Runs up to `limit` of the active group's fibers and tasks, and gives how many it ran.
    int runBatch(int limit) noexcept;
    /// Runs a new fiber, ahead of the queue, until the fiber first waits or ends. Leaves the reactor in the group that
    /// the fiber started in.
    void runNow(FiberControl& fiber) noexcept;

private:
    void push(RunQueue& queue, Runnable& runnable) noexcept {
        queue.push(runnable);
        if (queue.lastPushMustBeTimed()) [[unlikely]]
            groups_.beginTiming(queue);
    }
    [[gnu::noinline]] void pushToRival(Runnable& runnable) noexcept;

    /// For a fiber that is running, or is about to. After a timed run, the loop decides whether to time the next too.
    void chooseNextSwitch(FiberControl& fiber) const noexcept { fiber.takesDirectSwitch = !activities_.isTiming(); }

    // Each of these does all of a switch but the jump, and gives the context to jump to. The jump is inlined into the
    // caller, because each frame that returns after a switch is likely to be mispredicted.
    [[nodiscard]] const Context& leaveParked() noexcept;
    [[nodiscard]] const Context& leaveRunnable() noexcept;
    [[nodiscard]] const Context& leaveEnded() noexcept;
    [[nodiscard]] const Context& leaveLoopFor(FiberControl& fiber) noexcept;
    [[nodiscard]] const Context& enterNext() noexcept;
    [[nodiscard]] const Context& enter(FiberControl& fiber) noexcept;
    /// The end of `leaveRunnable` for a wait that is timed. It is apart so that the usual yield saves no registers.
    [[nodiscard]] const Context& leaveRunnableTimed() noexcept;

    /// Switches from the loop to `fiber`, and returns when the loop has the CPU again.
    void switchFromLoop(FiberControl& fiber) noexcept;

    FiberControl* current_ = nullptr;
    bool mayWait_ = false;
    int runsLeft_ = 0; ///< Of the batch.
    Budget budget_;
    ExceptionState* exceptions_; ///< The thread's own, which the C++ runtime reads.
    LiveStats& liveStats_;
    Context loop_{};
    GroupQueues groups_;
    ActivityMeter activities_;
};

/// Null on a thread that has no reactor.
extern thread_local constinit Scheduler* thisScheduler [[gnu::tls_model("initial-exec")]];

/// The scheduler, for a call named `what` that needs a reactor.
inline Scheduler& requireReactor(const char* what) noexcept {
    Scheduler* scheduler = thisScheduler;
    if (scheduler == nullptr) refuseWithoutReactor(what);
    return *scheduler;
}

/// The check on entry to every call that may wait. A call makes it even if it will not wait this time, so that misuse
/// shows on the first try.
inline Scheduler& requireFiber(const char* what) noexcept {
    Scheduler* scheduler = thisScheduler;
    if (scheduler == nullptr || !scheduler->mayWait()) refuseToWait(what);
    return *scheduler;
}

/// The current fiber, for a call named `what` that needs one but does not wait.
[[nodiscard]] inline FiberControl& currentFiberFor(const char* what) noexcept {
    FiberControl* fiber = requireReactor(what).current();
    if (fiber == nullptr) misuse(what, "was called outside a fiber");
    return *fiber;
}

/// Null on the loop, and on a thread that has no reactor.
[[nodiscard]] inline FiberControl* currentFiberOrNull() noexcept {
    const Scheduler* scheduler = thisScheduler;
    return scheduler != nullptr ? scheduler->current() : nullptr;
}

/// Adds to one of the calling reactor's statistics: `countInReactor<&ReactorStats::numTicks>()`.
template <std::uint64_t ReactorStats::* Field>
void countInReactor(std::uint64_t amount = 1) noexcept {
    thisScheduler->liveStats().counters.of<Field>().add(amount);
}

} // namespace pinwheel::detail
