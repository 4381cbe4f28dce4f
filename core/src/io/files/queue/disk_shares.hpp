#pragma once

// How scheduling groups divide the disk.
//
// A disk knows nothing of groups, and what it has been given cannot be taken back. So a read waits for all that is in
// flight before it, and the only way to keep it quick is to keep little in flight. That costs throughput, so it is done
// only while two or more groups use the disk. Each then has an *allowance* of work in flight, in proportion to its
// shares, and the allowances are scaled so that only the group with the most shares has more than a few reads' worth.
//
// Work waits equally long at the disk whoever's it is, so the allowances divide the disk by shares, even between
// shards. On one shard the division is exact, because the groups that wait pool their allowances and take fair turns.

#include "io/files/queue/disk_users.hpp"

#include <pinwheel/core/detail/sched/fair_shares.hpp>

#include <optional>

namespace pinwheel::detail {

/// No limit on a piece is lower than this one.
inline constexpr std::size_t longestPieceBesideRivals = std::size_t{32} << 10U;

/// Says which group's piece goes to the disk next, on one reactor. A plain value, which is told the time.
class DiskShares {
public:
    explicit DiskShares(DiskUsers& users) noexcept;

    /// A group waits for as long as it has a piece to start.
    void setWaiting(GroupId group, bool isWaiting) noexcept;
    [[nodiscard]] bool anyIsWaiting() const noexcept { return turns_.anyIsWaiting(); }

    /// Makes the groups that wait users of the disk, and finds out whether it has others. It must precede `next`.
    void lookForRivals(Clock::time_point time) noexcept;

    /// The group that may start a piece now.
    [[nodiscard]] std::optional<GroupId> next() const noexcept;
    /// The most bytes that the piece may have.
    [[nodiscard]] std::size_t longestPiece() const noexcept;

    void started(GroupId group, std::size_t bytes) noexcept;
    void ended(GroupId group, std::size_t bytes) noexcept;

    /// Whether the group waits, for the sake of another that has at least as many shares.
    [[nodiscard]] bool isHeldBack(GroupId group) const noexcept;
    [[nodiscard]] bool hasPiecesOutside(GroupId group) const noexcept {
        return totalInFlight_ != inFlight_[indexOf(group)];
    }

private:
    /// An estimate of the disk's time, in the bytes that it could stream meanwhile.
    using Load = std::int64_t;

    [[nodiscard]] static Load loadOf(std::size_t bytes) noexcept;
    [[nodiscard]] bool isContended() const noexcept { return secondMostShares_ != 0; }
    /// What is left of the group's allowance. It can be negative.
    [[nodiscard]] Load roomOf(GroupId group) const noexcept;

    DiskUsers& users_;
    unsigned secondMostShares_ = 0;
    std::uint64_t arrivalsSeen_ = 0;
    Clock::time_point nextLook_{};

    FairShares turns_;
    Load totalInFlight_ = 0;
    std::array<Load, maxGroups> inFlight_{};
};

} // namespace pinwheel::detail
