#include <pinwheel/core/detail/activity/activity_ledger.hpp>

#include <algorithm>

namespace pinwheel::detail {

std::span<const Cycles> ActivityLedger::divide(Cycles busy, ActivityId running) const {
    reported_.resize(maxActivities);
    Cycles unreported = busy - std::exchange(reportedBusy_, busy);
    for (std::size_t index = 0; index < maxActivities; ++index) {
        const Cycles booked = booked_[index].get();
        if (booked <= reported_[index]) continue;
        const Cycles gain = std::min(unreported, booked - reported_[index]);
        reported_[index] += gain;
        unreported -= gain;
    }
    reported_[indexOf(running)] += unreported;
    return reported_;
}

} // namespace pinwheel::detail
