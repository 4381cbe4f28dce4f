#pragma once

#include "io/files/file_service.hpp"
#include "io/helper_pool.hpp"
#include "loop/deferred_work.hpp"
#include "loop/idlers/callback_runner.hpp"
#include "loop/idlers/epoll_idler.hpp"
#include "loop/idlers/idler_registry.hpp"
#include "loop/loop.hpp"
#include "loop/preemption.hpp"
#include "loop/step_timer.hpp"
#include "platform/linux/overflow_guard.hpp"
#include "sched/suspensions.hpp"
#include "sync/lock_waits.hpp"
#include "time/clock_claim.hpp"
#include "time/deadline_gate.hpp"

#include <pinwheel/core/detail/loop/inbox.hpp>
#include <pinwheel/core/detail/sched/fiber_pool.hpp>
#include <pinwheel/core/detail/sched/stop_policy.hpp>
#include <pinwheel/core/detail/time/timers.hpp>
#include <pinwheel/core/reactor.hpp>

#include <memory>
#include <optional>

namespace pinwheel::detail {

/// The inside of a Reactor. It only owns the parts, in the order in which they depend on each other, and points the
/// thread's `this...` variables at them.
struct ReactorState : NonCopyable {
    ReactorState(Reactor& itsOwner, Config itsConfig);
    ~ReactorState();

    /// Throws `Error::NoEpollIdler` if there is no inbox.
    [[nodiscard]] const std::shared_ptr<Inbox>& inboxOrThrow() const;

    Reactor& owner;
    const Config config;
    const ClockClaim clockClaim{config.clock};

    const ReactorCounter counter = platform().counterForReactor(config.cycleCounter);
    const std::shared_ptr<LiveStats> liveStats = std::make_shared<LiveStats>(counter.counter);
    StepTimer steps{*liveStats, counter, config.idlerInterval};

    // Without `Config::registerDefaultIdler` these two are null, and `epollIdler` is empty.
    const std::unique_ptr<SourcePoller> poller;
    const std::shared_ptr<Inbox> inbox;

    Scheduler scheduler{*liveStats, steps};
    StopPolicy stopPolicy{inbox.get()};
    Timers timers{config.clock};
    FiberPool fiberPool{config, scheduler, stopPolicy, timers};
    Suspensions suspensions;
    LockWaits lockWaits;
    DeferredWork deferred{scheduler.groups(), steps, stopPolicy};

    SleepVeto veto;
    IdlerRegistry idlers{poller.get(), veto, steps};
    std::optional<EpollIdler> epollIdler;
    CallbackRunner callbacks{idlers, steps};
    DeadlineGate deadlines{idlers, epollIdler, deferred, steps};
    Preemption preemption{steps, scheduler.groups(), timers, idlers};

    HelperPool helpers{config, "pinwheel-helper"};
    /// A name look-up can take minutes and cannot be interrupted, so look-ups have threads of their own.
    HelperPool lookUps{config, "pinwheel-lookup"};
    FileService files{*this, config};

    OverflowGuard overflowGuard;
    Loop loop{*this};
};

/// Null on a thread that has no reactor.
extern thread_local constinit ReactorState* thisReactor [[gnu::tls_model("initial-exec")]];

/// The calling thread's reactor, for a call named `what` that needs one.
[[nodiscard]] inline ReactorState& reactorFor(const char* what) noexcept {
    if (thisReactor == nullptr) refuseWithoutReactor(what);
    return *thisReactor;
}

/// Whether the calling thread is inside `Reactor::run`.
[[nodiscard]] inline bool runsReactorNow() noexcept { return thisReactor != nullptr && thisReactor->loop.running(); }

} // namespace pinwheel::detail
