#pragma once

#include <pinwheel/core/detail/sched/group_id.hpp>

#include <array>
#include <bitset>
#include <cstdint>
#include <span>

namespace pinwheel::detail {

/// Divides one resource among groups by their shares. A plain value, which is told how long each group ran, in any
/// unit.
///
/// Each group has a virtual time: the time that it has had, divided by its shares. The group with the least is owed the
/// next turn. The floor follows the least virtual time of the groups that compete, and never goes back. A group that
/// comes back from a sleep is moved up to just below the floor, so a long sleep earns no more than a short one.
class FairShares {
public:
    using Time = std::uint64_t;

    struct Limits {
        /// How long a group that has just woken may run before it is level with the others. Without that, a group whose
        /// work comes in pieces with short gaps would lose its share at each gap.
        Time headStart;
        /// The most time beyond its share that a group with 100 shares must pay back. The rest is forgiven, which
        /// bounds every wait.
        Time maxDebt;
    };

    explicit FairShares(Limits limits) noexcept;

    /// The group has work, and waits for a turn. It must not be waiting already.
    void addWaiting(GroupId group, unsigned shares) noexcept;
    /// The group starts to run, or has lost its work. Does nothing if it is not waiting.
    void removeWaiting(GroupId group) noexcept;

    /// Moves a group that starts to run without having waited to where `addWaiting` would.
    void catchUp(GroupId group, unsigned shares) noexcept;
    /// Adds to the time that the group has had.
    void charge(GroupId group, Time length, unsigned shares) noexcept;
    /// Keeps the group's debt the same in real time, so that new shares change how soon it is paid back. A head
    /// start gets no longer.
    void reweigh(GroupId group, unsigned shares) noexcept;
    void forgiveDebt(GroupId group) noexcept;

    [[nodiscard]] bool anyIsWaiting() const noexcept { return waitingCount_ != 0; }
    [[nodiscard]] bool isWaiting(GroupId group) const noexcept { return isWaiting_[indexOf(group)]; }
    /// The most owed first, and equals in the order in which they came. Any change to the policy makes it stale.
    [[nodiscard]] std::span<const GroupId> waiting() const noexcept { return {waiting_.data(), waitingCount_}; }

    /// Whether a group that is not waiting is owed more than all that are.
    [[nodiscard]] bool isOwed(GroupId group) const noexcept {
        return !anyIsWaiting() || virtualTimeOf(group) < virtualTimeOf(waiting_.front());
    }

private:
    using VirtualTime = std::int64_t;

    [[nodiscard]] static VirtualTime toVirtual(Time length, unsigned shares) noexcept;
    [[nodiscard]] VirtualTime virtualTimeOf(GroupId group) const noexcept { return virtualTimes_[indexOf(group)]; }
    void insertWaiting(GroupId group) noexcept;
    /// Keeps the waiting groups in order.
    void setVirtualTime(GroupId group, VirtualTime time) noexcept;
    void rebase() noexcept;

    std::size_t waitingCount_ = 0;
    Time headStart_;
    VirtualTime maxDebt_;
    VirtualTime floor_ = 0;
    std::bitset<maxGroups> isWaiting_;
    std::array<GroupId, maxGroups> waiting_{};
    std::array<VirtualTime, maxGroups> virtualTimes_{};
    std::array<std::uint16_t, maxGroups> sharesOfDebt_{}; ///< The shares by which each group was last charged.
};

} // namespace pinwheel::detail
