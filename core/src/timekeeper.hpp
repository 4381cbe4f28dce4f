#pragma once

#include <pinwheel/core/detail/vitals.hpp>
#include <pinwheel/core/time.hpp>

#include <algorithm>

namespace pinwheel::detail {

/// The loop's pen in the ledger.
///
/// Reading the counter costs more than a switch, so it is read once after each step of the loop: that is the mark.
/// What a step turns out to have been is then booked from the mark, and no cycle falls between two entries.
class Timekeeper {
public:
    explicit Timekeeper(Vitals& vitals) noexcept : vitals_{vitals} {}

    [[nodiscard]] Cycles mark() const noexcept { return mark_; }
    [[nodiscard]] Cycles sinceMark() const noexcept { return vitals_.counter.read() - mark_; }

    /// Ends a step, and gives its length. That is huge if the counter went back, which only makes things due early.
    Cycles advanceMark() noexcept {
        const Cycles previous = std::exchange(mark_, vitals_.counter.read());
        return mark_ - previous;
    }

    void book(Phase phase) noexcept { vitals_.ledger.enter(phase, mark_); }

    [[nodiscard]] Cycles toCycles(Duration duration) const noexcept {
        const double seconds = std::chrono::duration<double>{duration}.count();
        return static_cast<Cycles>(std::min(seconds * static_cast<double>(vitals_.counter.perSecond), 1e19));
    }

private:
    Vitals& vitals_;
    Cycles mark_ = 0;
};

} // namespace pinwheel::detail
