#include <pinwheel/core/detail/diag/time_accounting.hpp>

#include <algorithm>
#include <numeric>

namespace pinwheel::detail {
namespace {

/// Zero if the counter went back, as a TSC does after a suspend.
Cycles elapsed(Cycles from, Cycles to) noexcept { return to > from ? to - from : 0; }

Cycles sum(const PhaseTotals& totals) noexcept { return std::accumulate(totals.begin(), totals.end(), Cycles{0}); }

} // namespace

void TimeAccounting::publish(Phase phase, Cycles start) noexcept {
    if (phase_ != Phase::Off) totals_[std::to_underlying(phase_)] += elapsed(since_, start);
    phase_ = phase;
    since_ = start;

    const std::uint64_t version = version_.load(std::memory_order_relaxed) + 1;
    Buffer& buffer = buffers_[version % bufferCount];
    for (std::size_t i = 0; i < totals_.size(); ++i) buffer.totals[i].store(totals_[i], std::memory_order_release);
    buffer.since.store(start, std::memory_order_release);
    buffer.phase.store(phase, std::memory_order_release);
    version_.store(version, std::memory_order_release);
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
        const Cycles since = buffer.since.load(std::memory_order_acquire);
        if (version_.load(std::memory_order_relaxed) - version >= bufferCount - 1) continue; // perhaps rewritten

        if (reading.phase != Phase::Off) reading.totals[std::to_underlying(reading.phase)] += elapsed(since, time);
        return reading;
    }
}

PhaseTotals TimeAccounting::read(const CycleCounter& counter) const {
    const std::lock_guard lock{readers_};
    const PhaseTotals actual = peek(counter).totals;
    // Only the time that has passed is shared out, so a correction never makes the total outrun the clock.
    Cycles unreported = elapsed(sum(reported_), sum(actual));
    for (std::size_t phase = 0; phase < actual.size(); ++phase) {
        const Cycles gain = std::min(unreported, elapsed(reported_[phase], actual[phase]));
        reported_[phase] += gain;
        unreported -= gain;
    }
    return reported_;
}

} // namespace pinwheel::detail
