#pragma once

#include <pinwheel/core/detail/activity/timing_budget.hpp>
#include <pinwheel/core/detail/activity/trace_track.hpp>
#include <pinwheel/core/detail/diag/live_stats.hpp>

#include <memory>

namespace pinwheel::detail {

class StepTimer;

/// Divides one reactor's busy time among activities. Its reactor's thread only.
///
/// An *interval* lasts from one change of activity to the next. Its length is the busy time in it, so the meter need
/// not know when the reactor is idle. The meter reads the counter at each change, for as long as TimingBudget allows.
/// Only where work comes in pieces of a few microseconds or less are there pauses. The time that a pause leaves untimed
/// is shared out as the short intervals before it were.
///
/// A timed interval must end with a change. So while `isTiming`, fibers do not switch straight to each other.
class ActivityMeter : NonCopyable {
public:
    ActivityMeter(LiveStats& liveStats, const StepTimer& steps) noexcept;

    [[nodiscard]] ActivityId running() const noexcept {
        return liveStats_.runningActivity.load(std::memory_order_relaxed);
    }
    /// Whether the present interval is timed.
    [[nodiscard]] bool isTiming() const noexcept { return isTiming_; }
    /// Whether the activity's intervals are timed even in a pause.
    [[nodiscard]] bool alwaysTimes(ActivityId activity) const noexcept { return budget_.hasCredit(activity); }

    /// Begins an interval, even if the activity stays the same.
    void beginInterval(ActivityId next) noexcept {
        if (isTiming_ || alwaysTimes(next) || changesUntilCheck_ == 0) [[unlikely]] {
            changeNow(next);
        } else {
            --changesUntilCheck_;
            liveStats_.setRunningActivity(next);
        }
    }
    void changeTo(ActivityId next) noexcept {
        if (next != running()) beginInterval(next);
    }
    /// Gives the present interval, from its start, to another activity. It is for an interval without work so far.
    void relabel(ActivityId activity) noexcept { liveStats_.setRunningActivity(activity); }
    /// An idler's work follows.
    void beginIdler(ActivityId idler) noexcept {
        beginPoll(idler);
        pollFoundWork();
    }
    /// A poll follows that may find nothing. If the loop was running, the idler gets that interval too, which saves a
    /// reading.
    void beginPoll(ActivityId idler) noexcept {
        if (running() == ActivityId::Loop) {
            relabel(idler);
        } else {
            changeTo(idler);
        }
    }
    /// The poll's interval is work after all. It is timed if the idler has credit.
    void pollFoundWork() noexcept {
        if (alwaysTimes(running())) [[unlikely]]
            timeFromStepStart();
    }
    /// After a busy step, which has ended at `time`.
    void returnToLoop(Cycles time) noexcept {
        if (isTiming_ || budget_.pauseMayBeOverAt(time)) [[unlikely]] {
            changeToLoop(time);
        } else {
            liveStats_.setRunningActivity(ActivityId::Loop);
        }
    }
    /// Books the untimed time so far, and ends a pause that is over. It is for both ends of a sleep: during one, a
    /// reader could only guess whose that time was, and after it, the samples may be old.
    void settle(Cycles time) noexcept;

    /// Records a timeline from now on, or with null no longer. While it does, every interval is timed.
    void setTrace(std::shared_ptr<TraceTrack> trace) noexcept;
    /// For `FlowBegan` and `FlowEnded`.
    void traceFlow(TraceEvent::Kind kind, std::uint64_t name) noexcept {
        if (trace_) [[unlikely]]
            appendNow(kind, name);
    }

private:
    struct Sample {
        ActivityId activity;
        Cycles length;
    };

    [[gnu::noinline]] void changeNow(ActivityId next) noexcept;
    [[gnu::noinline]] void changeToLoop(Cycles time) noexcept;
    [[gnu::noinline]] void timeFromStepStart() noexcept;
    [[gnu::noinline]] void appendNow(TraceEvent::Kind kind, std::uint64_t value) noexcept;
    void endInterval(Cycles time) noexcept;
    void open(ActivityId next, bool hasCredit) noexcept;
    void takeSample(Sample sample, TimingBudget::Moment now) noexcept;
    void mergeSamples() noexcept;
    void endPause() noexcept;
    void shareOutUntimed() noexcept;

    bool isTiming_ = true;
    bool isSample_ = true; ///< A pause would have left the present interval untimed.
    /// Code can change its activity for long without a return to the loop, and must still come out of a pause.
    unsigned changesUntilCheck_ = 0;
    LiveStats& liveStats_;
    const StepTimer& steps_;
    std::shared_ptr<TraceTrack> trace_;
    Cycles busyAtStart_ = 0; ///< Of the present interval.
    Cycles untimed_ = 0;     ///< Not yet booked.
    TimingBudget budget_;

    std::size_t samplesTaken_ = 0;
    /// The latest, in a ring. A pause merges them into the first `mergedCount_`, and all are new by the next pause.
    std::array<Sample, TimingBudget::samplesPerPause> samples_{};
    std::size_t mergedCount_ = 0;
};

} // namespace pinwheel::detail
