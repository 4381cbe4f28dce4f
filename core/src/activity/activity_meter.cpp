#include <pinwheel/core/detail/activity/activity_meter.hpp>

#include "loop/step_timer.hpp"

#include <algorithm>
#include <span>

namespace pinwheel::detail {
namespace {

Cycles priceOfTiming(const StepTimer& steps) noexcept {
    return std::max<Cycles>(steps.toCycles(std::chrono::microseconds{4}), 1);
}

} // namespace

ActivityMeter::ActivityMeter(LiveStats& liveStats, const StepTimer& steps) noexcept
    : liveStats_{liveStats}, steps_{steps}, budget_{priceOfTiming(steps)} {}

void ActivityMeter::changeNow(ActivityId next) noexcept {
    endInterval(steps_.readUnnoticed());
    open(next, alwaysTimes(next));
}

void ActivityMeter::changeToLoop(Cycles time) noexcept {
    endInterval(time);
    open(ActivityId::Loop, false); // an idler may yet be given this interval
}

/// An interval that an idler has taken over from the loop began with the step, so its start needs no reading.
void ActivityMeter::timeFromStepStart() noexcept {
    if (!isTiming_) endInterval(steps_.stepStart());
    open(running(), true);
}

void ActivityMeter::settle(Cycles time) noexcept {
    if (!budget_.isPaused()) return;
    changeToLoop(time);
    shareOutUntimed();
}

void ActivityMeter::setTrace(std::shared_ptr<TraceTrack> trace) noexcept {
    const Cycles time = steps_.readUnnoticed();
    endInterval(time);
    endPause();
    open(running(), false);
    liveStats_.accounting.setTrace(trace.get(), time);
    trace_ = std::move(trace);
}

void ActivityMeter::appendNow(TraceEvent::Kind kind, std::uint64_t value) noexcept {
    trace_->append(kind, steps_.readUnnoticed(), value);
}

[[gnu::always_inline]] inline void ActivityMeter::endInterval(Cycles time) noexcept {
    const ActivityId ended = running();
    const Cycles busy = std::max(liveStats_.accounting.busyCyclesAt(time), busyAtStart_);
    const Cycles length = busy - std::exchange(busyAtStart_, busy);

    // Short intervals would have ended the pause by now. So the last to run has most likely run for long.
    const bool isKnown = isTiming_ || length > 2 * budget_.longestPause();
    if (isKnown) {
        liveStats_.activities.book(ended, length);
        budget_.settleCredit(ended, length);
    } else {
        untimed_ += length;
    }

    if (trace_) {
        trace_->append(TraceEvent::Kind::ActivityEnded, time, indexOf(ended));
    } else if (budget_.isPaused()) {
        const bool isOver = budget_.checkPauseIsOver({time, busy});
        if (isOver) endPause();
    } else if (isSample_) {
        takeSample({ended, length}, {time, busy});
    }
}

[[gnu::always_inline]] inline void ActivityMeter::open(ActivityId next, bool hasCredit) noexcept {
    constexpr unsigned changesBetweenChecks = 128;
    changesUntilCheck_ = changesBetweenChecks;
    isSample_ = !hasCredit;
    isTiming_ = hasCredit || !budget_.isPaused();
    liveStats_.setRunningActivity(next);
}

void ActivityMeter::takeSample(Sample sample, TimingBudget::Moment now) noexcept {
    samples_[samplesTaken_ % samples_.size()] = sample;
    ++samplesTaken_;
    budget_.payForSample(now);
    if (budget_.isPaused()) mergeSamples();
}

/// Leaves one sample for each activity, since a pause is shared out at each of its sleeps.
void ActivityMeter::mergeSamples() noexcept {
    mergedCount_ = 0;
    for (const Sample sample : samples_) {
        const std::span merged = std::span{samples_}.first(mergedCount_);
        const auto same = std::ranges::find(merged, sample.activity, &Sample::activity);
        if (same != merged.end()) {
            same->length += sample.length;
        } else {
            samples_[mergedCount_] = sample;
            ++mergedCount_;
        }
    }
}

void ActivityMeter::endPause() noexcept {
    budget_.endPause();
    shareOutUntimed();
}

void ActivityMeter::shareOutUntimed() noexcept {
    const Cycles untimed = std::exchange(untimed_, 0);
    if (untimed == 0) return;

    const std::span merged = std::span{samples_}.first(mergedCount_);
    Cycles sampled = 0;
    for (const Sample& sample : merged) sampled += sample.length;
    const double scale = static_cast<double>(untimed) / static_cast<double>(std::max<Cycles>(sampled, 1));

    // The sums are rounded and not the shares, which may each be a few cycles.
    Cycles sampledSoFar = 0;
    Cycles booked = 0;
    for (const Sample& sample : merged) {
        sampledSoFar += sample.length;
        const Cycles due = std::min(static_cast<Cycles>(scale * static_cast<double>(sampledSoFar)), untimed);
        liveStats_.activities.book(sample.activity, due - booked);
        booked = due;
    }
    liveStats_.activities.book(ActivityId::Loop, untimed - booked);
}

} // namespace pinwheel::detail
