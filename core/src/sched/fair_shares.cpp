#include <pinwheel/core/detail/sched/fair_shares.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// Virtual time is this much finer than real time, so that dividing by the shares loses next to nothing.
constexpr FairShares::Time virtualScale = 1U << 16U;
/// No step of virtual time is longer than this, and the floor is moved back to zero once it is this high. So virtual
/// times stay within a few times this, and none can wrap.
constexpr std::int64_t longestStep = std::int64_t{1} << 60U;

} // namespace

FairShares::FairShares(Limits limits) noexcept
    : headStart_{limits.headStart}, maxDebt_{toVirtual(limits.maxDebt, sharesOfMain)} {}

FairShares::VirtualTime FairShares::toVirtual(Time length, unsigned shares) noexcept {
    constexpr Time longestLength = longestStep / virtualScale; // over an hour, at any counter's rate
    return static_cast<VirtualTime>(std::min(length, longestLength) * virtualScale / shares);
}

void FairShares::addWaiting(GroupId group, unsigned shares) noexcept {
    catchUp(group, shares);
    insertWaiting(group);
}

void FairShares::insertWaiting(GroupId group) noexcept {
    const std::span all = std::span{waiting_}.first(waitingCount_ + 1);
    const auto virtualTime = [this](GroupId each) { return virtualTimeOf(each); };
    const auto place = std::ranges::upper_bound(all.first(waitingCount_), virtualTimeOf(group), {}, virtualTime);
    std::shift_right(place, all.end(), 1);
    *place = group;
    ++waitingCount_;
    isWaiting_[indexOf(group)] = true;
}

void FairShares::removeWaiting(GroupId group) noexcept {
    if (!isWaiting(group)) return;
    const std::span all = std::span{waiting_}.first(waitingCount_);
    std::shift_left(std::ranges::find(all, group), all.end(), 1);
    --waitingCount_;
    isWaiting_[indexOf(group)] = false;
}

void FairShares::catchUp(GroupId group, unsigned shares) noexcept {
    reweigh(group, shares);
    VirtualTime& virtualTime = virtualTimes_[indexOf(group)];
    virtualTime = std::max(virtualTime, floor_ - toVirtual(headStart_, shares));
}

void FairShares::charge(GroupId group, Time length, unsigned shares) noexcept {
    reweigh(group, shares);
    const bool wasWaiting = isWaiting(group);
    removeWaiting(group);

    VirtualTime& virtualTime = virtualTimes_[indexOf(group)];
    virtualTime += toVirtual(length, shares);
    const VirtualTime least = anyIsWaiting() ? std::min(virtualTime, virtualTimeOf(waiting_.front())) : virtualTime;
    floor_ = std::max(floor_, least);
    virtualTime = std::min(virtualTime, floor_ + maxDebt_);

    if (wasWaiting) insertWaiting(group);
    if (floor_ >= longestStep) [[unlikely]]
        rebase();
}

void FairShares::reweigh(GroupId group, unsigned shares) noexcept {
    const unsigned oldShares = std::exchange(sharesOfDebt_[indexOf(group)], static_cast<std::uint16_t>(shares));
    if (shares == oldShares) return;
    const VirtualTime debt = virtualTimeOf(group) - floor_;
    if (debt <= 0) {
        setVirtualTime(group, floor_ + std::max(debt, -toVirtual(headStart_, shares)));
        return;
    }
    const double newDebt = std::min(static_cast<double>(debt) * oldShares / shares, static_cast<double>(maxDebt_));
    setVirtualTime(group, floor_ + static_cast<VirtualTime>(newDebt));
}

void FairShares::forgiveDebt(GroupId group) noexcept {
    if (virtualTimeOf(group) > floor_) setVirtualTime(group, floor_);
}

void FairShares::setVirtualTime(GroupId group, VirtualTime time) noexcept {
    const bool wasWaiting = isWaiting(group);
    removeWaiting(group);
    virtualTimes_[indexOf(group)] = time;
    if (wasWaiting) insertWaiting(group);
}

/// Moves the floor to zero. Each group keeps its distance from it, unless it is further behind than any head start.
void FairShares::rebase() noexcept {
    for (VirtualTime& virtualTime : virtualTimes_) virtualTime = std::max(virtualTime - floor_, -longestStep);
    floor_ = 0;
}

} // namespace pinwheel::detail
