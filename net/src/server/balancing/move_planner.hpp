#pragma once

#include "server/balancing/move_policy.hpp"

#include <pinwheel/shard/detail/host.hpp>

#include <mutex>
#include <optional>
#include <vector>

namespace pinwheel::detail {

/// The one MovePolicy of a server, which its shards share, and the measurements that feed it.
///
/// An idle server must not tick, so the shards are measured by whichever busy one finds a window due. No shard waits
/// for another: one that finds the planner in use gets no answer. Any shard of the server.
class MovePlanner : NonCopyable {
public:
    /// About how long each of the policy's windows is.
    static constexpr std::chrono::milliseconds window{100};

    /// Throws `std::system_error`.
    MovePlanner();

    // As MovePolicy's, for the calling shard.
    [[nodiscard]] std::optional<double> largestShareToMove() noexcept;
    [[nodiscard]] std::optional<unsigned> planMove(double share) noexcept;

private:
    void measureIfDue() noexcept;

    std::mutex mutex_;
    MovePolicy policy_;
    std::vector<LoadReading> readings_; ///< At the end of the last window.
    std::vector<double> loads_;         ///< In that window.
    Clock::time_point measuredAt_;
};

} // namespace pinwheel::detail
