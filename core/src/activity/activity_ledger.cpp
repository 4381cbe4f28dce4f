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

    for (std::size_t index = 0; index < maxActivities; ++index) {
        Account& account = accounts_[index];
        const Cycles booked = booked_[index].get();
        account.owed += static_cast<std::int64_t>(booked - std::exchange(account.booked, booked));
        if (account.owed > 0) report(index, std::min(account.owed, unreported));

        // The interval under way has yet to be booked, however long it is.
        const bool isRightlyAhead = index == indexOf(running) && account.owed < 0;
        if (!isRightlyAhead) writeOff(account, static_cast<std::int64_t>(tolerance));
    }
    report(indexOf(running), unreported);
    return reported_;
}

/// An account is also owed much if this reader was held up after it read the busy time. The next reading pays that, so
/// no more is taken from those that are behind than others were given in error.
void ActivityLedger::writeOff(Account& account, std::int64_t tolerance) const noexcept {
    const std::int64_t excess = account.owed - std::clamp(account.owed, -tolerance, tolerance);
    const std::int64_t amount = std::min(excess, givenInError_);
    account.owed -= amount;
    givenInError_ -= amount;
}

} // namespace pinwheel::detail
