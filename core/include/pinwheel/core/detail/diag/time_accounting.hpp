#pragma once

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/detail/activity/trace_track.hpp>
#include <pinwheel/core/detail/diag/group_account.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

namespace pinwheel::detail {

enum class Phase : std::uint8_t { Busy, Spin, Sleep, Off };

/// Cycles by phase; the time that a reactor is `Off` is not counted.
using PhaseTotals = std::array<Cycles, 3>;

[[nodiscard]] Cycles sumOf(const PhaseTotals& totals) noexcept;

/// Charges every cycle of one reactor to one phase, and a busy cycle also to at most one scheduling group. Lets any
/// thread read the totals as of now.
///
/// The reactor may be in the middle of a long sleep or computation. So it publishes the totals, the present phase and
/// that phase's start, and a reader adds the open interval itself. The reactor may also be preempted halfway through a
/// publication. So each publication goes to the next of several buffers, and a reader never waits for the writer.
class TimeAccounting {
public:
    /// From `start` on, time belongs to `phase`, and to `group` unless that is null. A start in the past corrects what
    /// readers took that time to be. Reactor's thread only.
    void enter(Phase phase, GroupAccount* group, Cycles start) noexcept {
        const bool isUnchanged = group == group_ && (group != nullptr || phase == phase_); // only Busy has a group
        if (!isUnchanged) publish(phase, group, start);
    }

    /// The group's busy time up to `time`, which is no earlier than the last start. Reactor's thread only.
    [[nodiscard]] Cycles busyCyclesOf(const GroupAccount& group, Cycles time) const noexcept;

    /// All the busy time up to `time`. Reactor's thread only.
    [[nodiscard]] Cycles busyCyclesAt(Cycles time) const noexcept;

    /// Records the phase at `time`, and each change from then on; with null, no longer. Reactor's thread only.
    void setTrace(TraceTrack* trace, Cycles time) noexcept;

    struct Reading {
        PhaseTotals totals;
        Phase phase;
        const GroupAccount* group = nullptr; ///< Whose the present interval is.
        Cycles busyOfGroup = 0;              ///< That group's total, with the present interval.
    };

    /// The totals as they seem now. A later correction can lower one. Lock-free.
    [[nodiscard]] Reading peek(const CycleCounter& counter) const noexcept;

    /// Totals that never go back: a phase that was read too high stands still until its real total catches up. Readers
    /// take turns with each other, never with the writer.
    [[nodiscard]] PhaseTotals read(const CycleCounter& counter) const;

    /// As `read`, and puts the busy time of the first groups of `accounts` into `busyOfGroups`. From one such reading
    /// to any later one, the groups together gain no more than the busy phase does.
    [[nodiscard]] PhaseTotals read(const CycleCounter& counter, const GroupAccounts& accounts,
                                   std::span<Cycles> busyOfGroups) const;

private:
    static constexpr std::uint64_t bufferCount = 4;

    struct alignas(64) Buffer {
        std::array<std::atomic<Cycles>, 3> totals{};
        std::atomic<Cycles> since = 0;
        std::atomic<const GroupAccount*> group = nullptr;
        std::atomic<Cycles> busyOfGroup = 0;
        std::atomic<Phase> phase = Phase::Off;
    };

    void publish(Phase phase, GroupAccount* group, Cycles start) noexcept;
    /// Brings `reported_` up to date. Under the readers' lock.
    void report(const PhaseTotals& actual) const noexcept;

    Phase phase_ = Phase::Off;
    GroupAccount* group_ = nullptr;
    Cycles since_ = 0;
    PhaseTotals totals_{};
    TraceTrack* trace_ = nullptr;

    /// Released after buffer `version_ % bufferCount` is written; pairs with the first load in `peek`.
    std::atomic<std::uint64_t> version_ = 0;
    /// Released field by field, and acquired likewise, so a reader that sees a rewritten buffer also sees a version
    /// that shows the rewrite.
    std::array<Buffer, bufferCount> buffers_;

    alignas(64) mutable std::mutex readers_;
    mutable PhaseTotals reported_{};
    mutable Cycles busyAtLastGroupReading_ = 0;
};

} // namespace pinwheel::detail
