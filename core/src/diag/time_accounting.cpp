#include <pinwheel/core/detail/diag/time_accounting.hpp>

#include <algorithm>
#include <numeric>

namespace pinwheel::detail {
namespace {

/// Zero if the counter went back, as a TSC does after a suspend.
Cycles elapsed(Cycles from, Cycles to) noexcept { return to > from ? to - from : 0; }

} // namespace

Cycles sumOf(const PhaseTotals& totals) noexcept { return std::accumulate(totals.begin(), totals.end(), Cycles{0}); }

void TimeAccounting::publish(Phase phase, GroupAccount* group, Cycles start) noexcept {
    if (phase_ != Phase::Off) totals_[std::to_underlying(phase_)] += elapsed(since_, start);
    if (group_ != nullptr) group_->busyCycles.add(elapsed(since_, start));
    if (trace_ != nullptr && phase != phase_) [[unlikely]]
        trace_->append(TraceEvent::Kind::PhaseBegan, start, std::to_underlying(phase));
    phase_ = phase;
    group_ = group;
    since_ = start;

    const std::uint64_t version = version_.load(std::memory_order_relaxed) + 1;
    Buffer& buffer = buffers_[version % bufferCount];
    for (std::size_t i = 0; i < totals_.size(); ++i) buffer.totals[i].store(totals_[i], std::memory_order_release);
    buffer.since.store(start, std::memory_order_release);
    buffer.group.store(group, std::memory_order_release);
    buffer.busyOfGroup.store(group != nullptr ? group->busyCycles.get() : 0, std::memory_order_release);
    buffer.phase.store(phase, std::memory_order_release);
    version_.store(version, std::memory_order_release);
}

Cycles TimeAccounting::busyCyclesOf(const GroupAccount& group, Cycles time) const noexcept {
    return group.busyCycles.get() + (&group == group_ ? elapsed(since_, time) : 0);
}

Cycles TimeAccounting::busyCyclesAt(Cycles time) const noexcept {
    return totals_[std::to_underlying(Phase::Busy)] + (phase_ == Phase::Busy ? elapsed(since_, time) : 0);
}

void TimeAccounting::setTrace(TraceTrack* trace, Cycles time) noexcept {
    trace_ = trace;
    if (trace_ != nullptr) trace_->append(TraceEvent::Kind::PhaseBegan, time, std::to_underlying(phase_));
}

TimeAccounting::Reading TimeAccounting::peek(const CycleCounter& counter) const noexcept {
    for (;;) {
        // A reader that was preempted between the two readings could stretch a phase that has long ended, unless it
        // reads the time first.
        const Cycles time = counter.read();
        const std::uint64_t version = version_.load(std::memory_order_acquire);
        const Buffer& buffer = buffers_[version % bufferCount];
        Reading reading{{}, buffer.phase.load(std::memory_order_acquire)};
        for (std::size_t i = 0; i < reading.totals.size(); ++i) {
            reading.totals[i] = buffer.totals[i].load(std::memory_order_acquire);
        }
        reading.group = buffer.group.load(std::memory_order_acquire);
        reading.busyOfGroup = buffer.busyOfGroup.load(std::memory_order_acquire);
        const Cycles since = buffer.since.load(std::memory_order_acquire);
        if (version_.load(std::memory_order_relaxed) - version >= bufferCount - 1) continue; // perhaps rewritten

        if (reading.phase != Phase::Off) reading.totals[std::to_underlying(reading.phase)] += elapsed(since, time);
        reading.busyOfGroup += elapsed(since, time);
        return reading;
    }
}

PhaseTotals TimeAccounting::read(const CycleCounter& counter) const {
    const std::lock_guard lock{readers_};
    report(peek(counter).totals);
    return reported_;
}

PhaseTotals TimeAccounting::read(const CycleCounter& counter, const GroupAccounts& accounts,
                                 std::span<Cycles> busyOfGroups) const {
    const std::lock_guard lock{readers_};
    const Reading reading = peek(counter);
    report(reading.totals);

    // The groups are read a moment after the phases. What they have gained in that moment is left for the next reading.
    const Cycles busy = reported_[std::to_underlying(Phase::Busy)];
    Cycles unreported = busy - std::exchange(busyAtLastGroupReading_, busy);
    for (std::size_t index = 0; index < busyOfGroups.size(); ++index) {
        const GroupAccount* account = accounts.find(static_cast<GroupId>(index));
        if (account == nullptr) continue;
        const Cycles actual = account == reading.group ? reading.busyOfGroup : account->busyCycles.get();
        const Cycles gain = std::min(unreported, elapsed(account->reportedBusy, actual));
        account->reportedBusy += gain;
        unreported -= gain;
        busyOfGroups[index] = account->reportedBusy;
    }
    return reported_;
}

void TimeAccounting::report(const PhaseTotals& actual) const noexcept {
    // Only the time that has passed is shared out, so a correction never makes the total outrun the clock.
    Cycles unreported = elapsed(sumOf(reported_), sumOf(actual));
    for (std::size_t phase = 0; phase < actual.size(); ++phase) {
        const Cycles gain = std::min(unreported, elapsed(reported_[phase], actual[phase]));
        reported_[phase] += gain;
        unreported -= gain;
    }
}

} // namespace pinwheel::detail
