#pragma once

#include <pinwheel/core/cycle_counter.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

namespace pinwheel::detail {

enum class Phase : std::uint8_t { Busy, Spin, Sleep, Off };

/// Cycles by phase; the time that a reactor is `Off` is not counted.
using PhaseTotals = std::array<Cycles, 3>;

/// Books every cycle of one reactor to one phase, and lets any thread read the totals as of now.
///
/// The writer publishes the totals, the present phase and its start; a reader adds the open interval. Each entry goes
/// to the next of several pages, so a writer that is preempted halfway never holds up a reader.
class TimeAccounting {
public:
    /// From `start` on, time belongs to `phase`. A start in the past corrects what readers took that time to be.
    /// Reactor's thread only.
    void enter(Phase phase, Cycles start) noexcept {
        if (phase != phase_) publish(phase, start);
    }

    struct Reading {
        PhaseTotals totals;
        Phase phase;
    };

    /// The best present knowledge, which a correction can take back. Lock-free.
    [[nodiscard]] Reading peek(const CycleCounter& counter) const noexcept;

    /// Totals that never go back: a phase that was read too high stands still until the truth catches up. Readers
    /// take turns with each other, never with the writer.
    [[nodiscard]] PhaseTotals read(const CycleCounter& counter) const;

private:
    static constexpr std::uint64_t pageCount = 4;

    struct alignas(64) Page {
        std::array<std::atomic<Cycles>, 3> totals{};
        std::atomic<Cycles> since = 0;
        std::atomic<Phase> phase = Phase::Off;
    };

    void publish(Phase phase, Cycles start) noexcept;

    Phase phase_ = Phase::Off;
    Cycles since_ = 0;
    PhaseTotals totals_{};

    /// Released after page `version_ % pageCount` is written; pairs with the first load in `peek`.
    std::atomic<std::uint64_t> version_ = 0;
    /// Released field by field, and acquired likewise, so a reader that sees a rewritten page also sees a version
    /// that tells it so.
    std::array<Page, pageCount> pages_;

    alignas(64) mutable std::mutex readers_;
    mutable PhaseTotals highWater_{};
};

} // namespace pinwheel::detail
