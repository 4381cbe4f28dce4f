#pragma once

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/detail/activity/activity_id.hpp>
#include <pinwheel/core/detail/diag/statistic.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace pinwheel::detail {

/// One reactor's busy time by activity. The reactor books an interval when it has ended, and any thread reads.
///
/// A reader must be right in the middle of a long computation too. So it gives the busy time that is not yet booked to
/// the activity that is running. That can put an activity's figure ahead of its bookings, and the figure then stands
/// still until they catch up. So no figure goes back, and together they are exactly the busy time.
///
/// The busy time itself can be ahead for good, when a sleep was taken for work. A difference that will never be made up
/// would hold back every later figure, so whatever exceeds a tolerance is written off.
class ActivityLedger {
public:
    /// Reactor's thread only.
    void book(ActivityId activity, Cycles length) noexcept { booked_[indexOf(activity)].add(length); }

    /// Divides `busy`, the reactor's total, and gives the parts by activity's number. `running` must have been acquired
    /// after `busy` was read. One reader at a time, and the result lasts until the next.
    [[nodiscard]] std::span<const Cycles> divide(Cycles busy, ActivityId running, Cycles tolerance) const;

private:
    /// What readers know of an activity.
    struct Account {
        Cycles booked = 0;
        std::int64_t owed = 0; ///< Booked, but not yet reported. It is negative while the figure is ahead.
    };

    void writeOff(Account& account, std::int64_t tolerance) const noexcept;

    std::array<RelaxedCounter, maxActivities> booked_;

    mutable std::vector<Account> accounts_;
    mutable std::vector<Cycles> reported_;
    mutable Cycles reportedBusy_ = 0;
    mutable std::int64_t givenInError_ = 0; ///< Left with accounts that were ahead, and not yet taken from others.
};

} // namespace pinwheel::detail
