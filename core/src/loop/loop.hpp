#pragma once

#include "io/helper_pool.hpp"
#include "loop/idler_registry.hpp"
#include "loop/spin_policy.hpp"
#include "loop/step_timer.hpp"
#include "platform/linux/overflow_guard.hpp"
#include "sched/suspensions.hpp"
#include "time/clock_claim.hpp"
#include "time/deadline_gate.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/reactor.hpp>

#include <memory>

namespace pinwheel::detail {

/// The inside of a Reactor: the loop that takes turns between idlers, timers and the run queue.
class Loop : NonCopyable {
public:
    Loop(Reactor& reactor, Config config);
    ~Loop();

    void run() noexcept;
    void requestStop() noexcept;
    /// Before destruction: unwinds what was started and never run, and closes the inbox for good.
    void finish() noexcept;

    [[nodiscard]] bool running() const noexcept { return running_; }
    [[nodiscard]] bool stopping() const noexcept { return scheduler_.stopping(); }
    void setStopPartner(StopPartner* partner) noexcept { partner_ = partner; }

    [[nodiscard]] Reactor& reactor() const noexcept { return reactor_; }
    [[nodiscard]] const Config& config() const noexcept { return config_; }
    [[nodiscard]] const std::shared_ptr<LiveStats>& liveStats() const noexcept { return liveStats_; }
    /// Null without the epoll idler.
    [[nodiscard]] const std::shared_ptr<Inbox>& inbox() const noexcept { return inbox_; }
    [[nodiscard]] const std::shared_ptr<Inbox>& inboxOrThrow() const {
        if (!inbox_) throw std::system_error{Error::NoEpollIdler, "no other thread can wake this reactor"};
        return inbox_;
    }
    [[nodiscard]] Idlers& idlers() noexcept { return idlers_; }
    [[nodiscard]] DeadlineGate& deadlines() noexcept { return deadlines_; }
    [[nodiscard]] Suspensions& suspensions() noexcept { return suspensions_; }
    [[nodiscard]] StepTimer& time() noexcept { return time_; }
    [[nodiscard]] HelperPool& helpers() noexcept { return helpers_; }
    [[nodiscard]] HelperPool& lookUps() noexcept { return lookUps_; }
    [[nodiscard]] bool turnIsOverdue() const noexcept { return time_.stepLength() >= idlerInterval_; }
    /// How long one kind of work may keep the others waiting, if it can be divided.
    [[nodiscard]] Cycles slice() const noexcept { return slice_; }

private:
    static constexpr int maxBatch = 64;
    static constexpr unsigned spinTurnsPerMark = 8;
    static constexpr unsigned timersPerTimeCheck = 8;

    bool pollWaitables() noexcept;
    [[nodiscard]] bool timersArePending() noexcept;
    bool serveTimers() noexcept;
    bool collectTimers() noexcept;
    bool fireTimers() noexcept;
    bool runBatch() noexcept;
    void stayBusy() noexcept;
    void idle() noexcept;
    void spinOnce() noexcept;
    void sleep() noexcept;
    [[nodiscard]] bool skipToNearestTimer() noexcept;
    [[nodiscard]] bool windDown() noexcept;

    Reactor& reactor_;
    const Config config_;
    const ClockClaim clockClaim_{config_.clock};
    const std::shared_ptr<LiveStats> liveStats_;
    StepTimer time_;
    const Cycles slice_;
    const Cycles idlerInterval_;
    const Cycles epollIntervalWhileSpinning_;
    SpinPolicy spin_;
    int batch_ = 1;
    unsigned spinTurns_ = 0;
    bool running_ = false;

    StopPartner* partner_ = nullptr;
    Scheduler scheduler_;
    Idlers idlers_;
    DeadlineGate deadlines_{idlers_};
    Suspensions suspensions_;
    std::shared_ptr<Inbox> inbox_;
    HelperPool helpers_{config_, "pinwheel-helper"};
    HelperPool lookUps_{config_, "pinwheel-lookup"}; ///< Apart, since one can take minutes and cannot be interrupted.
    OverflowGuard overflowGuard_;
};

/// Null on a thread that has no reactor.
extern thread_local constinit Loop* thisLoop [[gnu::tls_model("initial-exec")]];

/// The loop, for a call named `what` that needs a reactor.
[[nodiscard]] inline Loop& loopFor(const char* what) noexcept {
    if (thisLoop == nullptr) refuseWithoutReactor(what);
    return *thisLoop;
}

} // namespace pinwheel::detail
