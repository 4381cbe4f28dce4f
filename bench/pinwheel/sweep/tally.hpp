#pragma once

#include "../latencies.hpp"

#include <cstdint>
#include <string>
#include <utility>

namespace pinwheel::cli::sweep {

/// What became of a step's requests. A plain value; the sum of the shards' tallies is the step's.
struct Tally {
    // Of the requests that were due in the window.
    Latencies latencies;  ///< One for each; from when it was due until it was answered, failed or was given up.
    Latencies lateness;   ///< How late each went out, apart from any wait for a connection.
    Duration replyTime{}; ///< The sum, from the sending of each to its end.
    std::uint64_t errors = 0;
    std::uint64_t unsent = 0;
    std::string firstError;

    // Of the window, whenever the requests were due.
    std::uint64_t served = 0;
    Duration connectionTime{}; ///< The sum of the times in which the connections had a request out.

    /// Whether any request timed out, so that the server may still be working on it.
    bool leftBacklog = false;

    [[nodiscard]] friend Tally operator+(Tally left, const Tally& right) {
        left.latencies = std::move(left.latencies) + right.latencies;
        left.lateness = std::move(left.lateness) + right.lateness;
        left.replyTime += right.replyTime;
        left.errors += right.errors;
        left.unsent += right.unsent;
        if (left.firstError.empty()) left.firstError = right.firstError;
        left.served += right.served;
        left.connectionTime += right.connectionTime;
        left.leftBacklog = left.leftBacklog || right.leftBacklog;
        return left;
    }
};

} // namespace pinwheel::cli::sweep
