#pragma once

#include <pinwheel/core/detail/sched/group_id.hpp>
#include <pinwheel/core/time.hpp>

#include <array>
#include <atomic>
#include <cstdint>

namespace pinwheel::detail {

/// Which scheduling groups have used the disk lately, on any shard. Any thread.
///
/// The shards share the disk, so a scan on one delays a read on another. Every shard reads this table, and so it is
/// written seldom: each group's time is kept only to within `resolution`.
class DiskUsers {
public:
    /// A group is a user for this long after a use.
    static constexpr Duration memory = std::chrono::milliseconds{100};
    static constexpr Duration resolution = std::chrono::milliseconds{10};

    void noteUse(GroupId group, Clock::time_point time) noexcept;

    /// Changes when a group becomes a user.
    [[nodiscard]] std::uint64_t arrivals() const noexcept { return arrivals_.load(std::memory_order_acquire); }

    /// The shares of the user with the second most. Zero if there are fewer than two users.
    [[nodiscard]] unsigned secondMostShares(Clock::time_point time) const noexcept;

private:
    std::array<std::atomic<Clock::time_point>, maxGroups> usersUntil_{};
    std::atomic<std::uint64_t> arrivals_ = 0; ///< Released after the time is stored.
};

/// Never null. Each thread starts out with the real process's table.
extern thread_local constinit DiskUsers* thisDiskUsers [[gnu::tls_model("initial-exec")]];

} // namespace pinwheel::detail
