#include <pinwheel/core/detail/activity/activity_ledger.hpp>

#include <algorithm>

namespace pinwheel::detail {

std::span<const Cycles> ActivityLedger::divide(Cycles busy, ActivityId running, Cycles tolerance) const {
    accounts_.resize(maxActivities);
    reported_.resize(maxActivities);
    auto unreported = static_cast<std::int64_t>(busy - std::exchange(reportedBusy_, busy));
    const auto report = [&](std::size_t index, std::int64_t gain) {
        reported_[index] += static_cast<Cycles>(gain);
        accounts_[index].owed -= gain;
        unreported -= gain;
    };

    const auto mostOwed = static_cast<std::int64_t>(tolerance);
    for (std::size_t index = 0; index < maxActivities; ++index) {
        Account& account = accounts_[index];
        const Cycles booked = booked_[index].get();
        account.owed += static_cast<std::int64_t>(booked - std::exchange(account.booked, booked));
        if (account.owed > 0) report(index, std::min(account.owed, unreported));

        account.owed = std::min(account.owed, mostOwed);
        // The interval under way has yet to be booked, however long it is.
        if (index != indexOf(running)) account.owed = std::max(account.owed, -mostOwed);
    }
    report(indexOf(running), unreported);
    return reported_;
}

} // namespace pinwheel::detail
