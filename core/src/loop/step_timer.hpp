#pragma once

#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <bit>

namespace pinwheel::detail {

/// The loop's pen in the ledger.
///
/// Reading the counter costs more than a switch, so it is read once after each step of the loop: that is the mark.
/// What a step turns out to have been is then booked from the mark, and no cycle falls between two entries.
class Timekeeper {
public:
    explicit Timekeeper(Vitals& vitals) noexcept
        : vitals_{vitals}, microsecondsPerCycle_{1e6 / static_cast<double>(vitals.counter.perSecond)} {}

    [[nodiscard]] Cycles mark() const noexcept { return mark_; }
    [[nodiscard]] Cycles sinceMark() const noexcept { return vitals_.counter.read() - mark_; }

    /// Ends a step, and gives its length. That is huge if the counter went back, which only makes things due early.
    Cycles advanceMark() noexcept {
        const Cycles previous = std::exchange(mark_, vitals_.counter.read());
        return mark_ - previous;
    }

    void book(Phase phase) noexcept { vitals_.ledger.enter(phase, mark_); }

    /// Counts a turn that began at `start` and has ended at the mark.
    void countTurn(Cycles start) noexcept {
        const auto length = std::max<std::int64_t>(static_cast<std::int64_t>(mark_ - start), 0);
        const auto microseconds =
            static_cast<std::uint32_t>(std::min(static_cast<double>(length) * microsecondsPerCycle_, 2e6));
        vitals_.turns[static_cast<std::size_t>(std::bit_width(microseconds) + 1) / 2].add();
        vitals_.turnCycles.add(static_cast<Cycles>(length));
    }

    [[nodiscard]] Cycles toCycles(Duration duration) const noexcept {
        const double seconds = std::chrono::duration<double>{duration}.count();
        return static_cast<Cycles>(std::min(seconds * static_cast<double>(vitals_.counter.perSecond), 1e19));
    }

private:
    Vitals& vitals_;
    double microsecondsPerCycle_;
    Cycles mark_ = 0;
};

} // namespace pinwheel::detail
