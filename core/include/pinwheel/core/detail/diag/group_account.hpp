#pragma once

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/detail/diag/live_histogram.hpp>
#include <pinwheel/core/detail/diag/statistic.hpp>
#include <pinwheel/core/detail/sched/group_id.hpp>
#include <pinwheel/core/scheduling_group_stats.hpp>

#include <array>
#include <atomic>

namespace pinwheel::detail {

/// The live figures of one group on one reactor. Only the reactor's thread writes, and any thread reads.
struct GroupAccount : NonCopyable {
    explicit GroupAccount(GroupId itsGroup) noexcept : group{itsGroup} {}

    const GroupId group;

    // These two belong to TimeAccounting.
    RelaxedCounter busyCycles;       ///< Without the interval that is still open.
    mutable Cycles reportedBusy = 0; ///< Under the readers' lock.

    LiveHistogram delays;
};

/// One reactor's accounts. Each is made when its group first has work there, and lasts as long as this object.
class GroupAccounts : NonCopyable {
public:
    GroupAccounts() = default;
    ~GroupAccounts();

    /// Throws `std::bad_alloc`. The reactor's thread only.
    [[nodiscard]] GroupAccount& open(GroupId group);

    /// Null if the group has had no work. Any thread.
    [[nodiscard]] const GroupAccount* find(GroupId group) const noexcept {
        return accounts_[indexOf(group)].load(std::memory_order_acquire);
    }

private:
    /// Owned. Released by `open`, and acquired by `find`.
    std::array<std::atomic<GroupAccount*>, maxGroups> accounts_{};
};

} // namespace pinwheel::detail
