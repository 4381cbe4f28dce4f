#pragma once

// All that the layers above may use of core, beyond its public headers. The reactor's own parts (the scheduler and its
// run queue, the fiber pool, the stop policy and the timers) are reached only through the calls below.

// Starting work, and the group that it belongs to.
#include <pinwheel/core/detail/sched/group_id.hpp>
#include <pinwheel/core/detail/sched/loop_work.hpp>
#include <pinwheel/core/detail/sched/outcome.hpp>
#include <pinwheel/core/detail/sched/start_fiber.hpp>

// Waiting: the wait primitive, operations, sources and fairness.
#include <pinwheel/core/detail/io/readiness.hpp>
#include <pinwheel/core/detail/sched/fairness.hpp>
#include <pinwheel/core/detail/sched/operation.hpp>
#include <pinwheel/core/detail/sched/wait.hpp>
#include <pinwheel/core/detail/sched/wait_set.hpp>
#include <pinwheel/core/detail/time/timers.hpp>

// Other threads, and the idlers that serve them.
#include <pinwheel/core/detail/io/look_up.hpp>
#include <pinwheel/core/detail/loop/inbox.hpp>
#include <pinwheel/core/detail/loop/queue_idler.hpp>
#include <pinwheel/core/detail/loop/waker.hpp>
#include <pinwheel/core/detail/loop/work_slice.hpp>
#include <pinwheel/core/detail/sync/completion.hpp>
#include <pinwheel/core/detail/sync/shared_channel.hpp>

// Serving files.
#include <pinwheel/core/detail/io/cached_range.hpp>
#include <pinwheel/core/detail/io/folder.hpp>

// The platform.
#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/detail/platform/thread_condition.hpp>
#include <pinwheel/core/detail/platform/threads.hpp>

// Diagnostics and small tools.
#include <pinwheel/core/detail/activity/activity_sum.hpp>
#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/detail/diag/logging.hpp>
#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/detail/diag/unhandled.hpp>
#include <pinwheel/core/detail/fifo.hpp>
#include <pinwheel/core/detail/text.hpp>
#include <pinwheel/core/detail/time/cycle_rate.hpp>

#include <memory>

namespace pinwheel::detail {

/// Whether the calling thread has a reactor. Every other call in this file is for such a thread only.
[[nodiscard]] inline bool hasReactor() noexcept { return thisScheduler != nullptr; }

[[nodiscard]] inline bool usesManualClock() noexcept { return thisTimers->manualClock() != nullptr; }

/// Arms a bare timer. Unlike an Alarm, it is in no scheduling group and never waits for a turn, so it may only wake
/// others.
inline void armTimer(TimerNode& timer, Deadline when, const char* what) noexcept {
    requireReactor(what);
    thisTimers->arm(timer, when);
}

/// `Reactor::registerIdler`, for an idler whose backlog deadlines wait for.
void registerQueueIdler(QueueIdler& idler);

/// Throws `Error::NoEpollIdler` if nothing could wake the reactor.
[[nodiscard]] const std::shared_ptr<Inbox>& sharedInbox();

// Scheduling groups.

/// `shutdown`, for a request from another thread. What was accepted before the request must not find the reactor
/// stopping, so this first runs each piece of work that waits for its group's turn. On the loop only.
void shutDownAfterDeferredWork() noexcept;

/// Returns when the messages that have reached this reactor in other groups than the caller's have started. Waits, and
/// cannot be cancelled.
void awaitMessagesOfOtherGroups() noexcept;

/// While it lives, a group has the most shares that there can be, on this reactor. It is for clean-up that waits for
/// the group's work to end.
class GroupBoost : NonCopyable {
public:
    explicit GroupBoost(GroupId group) noexcept : group_{group} { thisScheduler->groups().beginBoost(group_); }
    ~GroupBoost() { thisScheduler->groups().endBoost(group_); }

private:
    GroupId group_;
};

// Stopping. `stop_policy.hpp` has the rules.

inline void setStopPartner(StopPartner* partner) noexcept { thisStopPolicy->setPartner(partner); }

/// Before a fiber is cancelled from another reactor: if a stop is the cause, the fiber's clean-up must be part of it.
inline void beginStopIfPartnerHas() noexcept { thisStopPolicy->beginStopIfPartnerHas(); }

/// Whether the running code may send a one-way message to another reactor.
[[nodiscard]] inline bool maySendOneWay() noexcept { return thisStopPolicy->allowsOneWayMessage(); }

/// The role of a fiber that another reactor starts, to do work that the current fiber waits for.
[[nodiscard]] inline StopRole roleOfDelegate() noexcept { return thisStopPolicy->roleOfDelegate(); }

// What the reactor is doing.

[[nodiscard]] std::shared_ptr<LiveStats> sharedLiveStats() noexcept;
[[nodiscard]] inline CycleCounter cycleCounterOfReactor() noexcept { return thisScheduler->liveStats().cycleCounter; }

/// Whether any work is waiting for its turn.
[[nodiscard]] inline bool hasRunnableWork() noexcept { return thisScheduler->hasRunnable(); }

/// Oldest first.
[[nodiscard]] inline const List<FiberControl>& liveFibers() noexcept { return thisFiberPool->fibers(); }
[[nodiscard]] inline std::uint64_t liveFiberCount() noexcept { return thisScheduler->liveStats().liveFibers.get(); }

/// Fibers only.
[[nodiscard]] inline const FiberControl& currentFiberRecord() noexcept { return *thisScheduler->current(); }

/// When the current fiber has ended, its stack goes back to the kernel after a second or two unused, whatever
/// `Config::cachedStacks` is.
inline void leaveStackAsSurplus() noexcept { thisScheduler->current()->leavesSurplusStack = true; }

/// Changes what diagnostics show for the current fiber.
inline void relabelCurrentFiber(const Label& label) noexcept {
    Scheduler& scheduler = *thisScheduler;
    scheduler.current()->label = &label;
    scheduler.liveStats().setRunning(&label);
}

// Activities and traces.

[[nodiscard]] inline ActivityId currentActivity() noexcept { return thisScheduler->activities().running(); }

/// On a fiber, this lasts until it is set again. On the loop, it lasts until the loop turns to other work.
inline void setCurrentActivity(ActivityId activity) noexcept { thisScheduler->setActivity(activity); }

/// The current fiber goes by its label again, whatever it has inherited or been set to.
inline void resetCurrentActivity() noexcept { setCurrentActivity(currentFiberRecord().label->activity()); }

/// As `ActivityMeter::beginIdler`, for a QueueIdler that has found work of its own.
inline void beginIdlerActivity(ActivityId activity) noexcept { thisScheduler->activities().beginIdler(activity); }

/// As `ActivityMeter::setTrace`.
inline void setTrace(std::shared_ptr<TraceTrack> trace) noexcept {
    thisScheduler->activities().setTrace(std::move(trace));
}

/// If a trace is being recorded, marks one end of an arrow between two reactors. Both ends give the same `name`.
inline void traceFlow(TraceEvent::Kind end, std::uint64_t name) noexcept {
    thisScheduler->activities().traceFlow(end, name);
}

} // namespace pinwheel::detail
