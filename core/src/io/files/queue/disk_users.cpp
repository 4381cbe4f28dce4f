#include "io/files/queue/disk_users.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

constinit DiskUsers diskUsersOfRealProcess;

} // namespace

thread_local constinit DiskUsers* thisDiskUsers = &diskUsersOfRealProcess;

void DiskUsers::noteUse(GroupId group, Clock::time_point time) noexcept {
    std::atomic<Clock::time_point>& userUntil = usersUntil_[indexOf(group)];
    const Clock::time_point before = userUntil.load(std::memory_order_relaxed);
    if (time + memory - before < resolution) return;
    userUntil.store(time + memory, std::memory_order_relaxed);
    if (before <= time) arrivals_.fetch_add(1, std::memory_order_release);
}

unsigned DiskUsers::secondMostShares(Clock::time_point time) const noexcept {
    unsigned most = 0;
    unsigned second = 0;
    for (const GroupId group : allGroups()) {
        if (usersUntil_[indexOf(group)].load(std::memory_order_relaxed) <= time) continue;
        const unsigned shares = sharesOf(group);
        second = std::max(second, std::min(shares, most));
        most = std::max(most, shares);
    }
    return second;
}

} // namespace pinwheel::detail
