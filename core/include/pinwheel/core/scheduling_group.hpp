#pragma once

#include <pinwheel/core/detail/sched/group_id.hpp>

#include <concepts>
#include <functional>
#include <string_view>

namespace pinwheel {

/// Keeps one kind of work from crowding out another, such as requests beside a compaction.
///
/// On each reactor, the groups that have work divide the time by their shares, however many fibers each has. A group
/// that is alone gets all of it, and an idle one costs nothing. All work belongs to the group of the code that made it,
/// across shards too, and that is "main" until you say otherwise.
///
/// A copyable handle, valid on every thread for the life of the process. In a simulation, each host has groups of its
/// own, and a handle names the calling host's. No call waits; any thread.
///
///     const SchedulingGroup compaction{"compaction", 20};
///     Fiber<void> job = spawn(compaction, [] {
///         while (compactALittle()) maybeYield();
///     });
class SchedulingGroup {
public:
    static constexpr unsigned minShares = 1;    ///< The fewest shares that a group can have.
    static constexpr unsigned maxShares = 1000; ///< The most. "main" starts with 100.

    /// Makes the group with this name, or looks it up if there is one, whose shares then stay as they are.
    ///
    /// Throws `std::invalid_argument` for an empty name or shares out of range, and `std::length_error` if the process
    /// has 256 groups already, "main" included.
    SchedulingGroup(std::string_view name, long long shares);
    /// @cond
    explicit SchedulingGroup(detail::GroupId id) noexcept : group_{detail::referenceTo(id)} {}
    friend detail::GroupId idOf(SchedulingGroup group) noexcept { return detail::idInThisProcess(group.group_); }
    /// @endcond

    /// The group of all work that is in no other.
    [[nodiscard]] static SchedulingGroup main() noexcept { return SchedulingGroup{detail::GroupId::Main}; }

    /// The name, which stays valid for the life of the process.
    [[nodiscard]] std::string_view name() const noexcept { return group_.definition->name(); }

    /// The group's weight against the others that have work.
    [[nodiscard]] unsigned shares() const noexcept { return detail::sharesOf(idOf(*this)); }

    /// Changes the shares on every shard, and wakes none. Throws `std::invalid_argument` if they are out of range.
    void setShares(long long shares) const;

    /// Whether both are the same group.
    bool operator==(const SchedulingGroup& other) const noexcept { return name() == other.name(); }

private:
    detail::GroupReference group_;
};

/// The group of the running code. Never waits; any thread.
[[nodiscard]] inline SchedulingGroup currentGroup() noexcept { return SchedulingGroup{detail::thisGroup}; }

namespace detail {

/// The type of a parameter that takes a group. No braced argument can be deduced as one, so an overload that has such a
/// parameter makes no released call ambiguous.
template <typename T>
concept GroupArgument = std::same_as<T, SchedulingGroup>;

/// Moves the running code to a group, for as long as it lives. `runIn` has the contract.
class GroupVisit : NonCopyable {
public:
    explicit GroupVisit(GroupId visited);
    ~GroupVisit();

private:
    GroupId home_;
    GroupId visited_;
};

} // namespace detail

/// Calls `function` in `group`, and gives its result or throws its exception. Any thread.
///
/// A fiber moves to the group, and back afterwards. Each move may wait for that group's turn, but is no cancellation
/// point, and inside a NoSwitchGuard it does not wait. Anywhere else the call never waits, and only chooses the group
/// of the work that `function` makes.
///
///     const auto rows = runIn(compaction, [&] { return table.scan(); });
template <std::invocable F>
decltype(auto) runIn(SchedulingGroup group, F&& function) {
    const detail::GroupVisit visit{idOf(group)};
    return std::invoke(std::forward<F>(function));
}

} // namespace pinwheel
