#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace pinwheel::detail {

/// Decides which connections of a server move, and where. A load is a shard's, from 0 to 1. A plain value, with no
/// clock and no thread in it.
///
/// A move costs a little, and a wrong one must be undone. So three rules keep moves few:
///
/// - Load moves only from a shard that was hot in each of the last few windows, to one that was far cooler in each.
/// - A move must narrow the gap between the two, so one heavy connection is never chased from shard to shard.
/// - A move is booked on both shards at once, so hot shards do not all unload onto the same idle one.
class MovePolicy {
public:
    /// How many windows a difference must last.
    static constexpr std::size_t windowsKept = 3;

    /// Takes the NUMA node of each shard.
    explicit MovePolicy(std::span<const unsigned> nodes);

    /// Adds a window, with one load for each shard.
    void record(std::span<const double> loads) noexcept;
    /// Nothing moves to a closed shard, however idle it is.
    void setClosed(unsigned shard, bool isClosed) noexcept { shards_[shard].isClosed = isClosed; }

    /// The largest share of its shard's work that a connection may have, and still be moved from there. Zero if the
    /// shard should keep them all.
    [[nodiscard]] double largestShareToMove(unsigned from) const noexcept;
    /// Chooses a shard for a connection that has `share` of the work of `from`, and books the move. Nothing if it
    /// should stay.
    [[nodiscard]] std::optional<unsigned> planMove(unsigned from, double share) noexcept;

private:
    struct Shard {
        unsigned node = 0;
        bool isClosed = false;
        std::array<double, windowsKept> loads{}; ///< The newest first.
        double booked = 0;                       ///< What has come since the newest window, less what has left.

        [[nodiscard]] double lowest() const noexcept;
        [[nodiscard]] double highest() const noexcept;
    };

    /// The most load that one move may take from one to the other.
    [[nodiscard]] double roomBetween(const Shard& from, const Shard& to) const noexcept;

    std::vector<Shard> shards_;
    double meanLoad_ = 0; ///< In the newest window.
};

} // namespace pinwheel::detail
