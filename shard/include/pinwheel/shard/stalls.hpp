#pragma once

#include <pinwheel/core/time.hpp>

#include <functional>
#include <string>
#include <vector>

namespace pinwheel {

/// One fiber, task, callback or idler that has kept all else on its shard waiting. A plain value.
struct Stall {
    unsigned shard = 0;                      ///< The number of the stalled shard.
    std::string culprit;                     ///< Such as `fiber "indexer"`.
    Duration length{};                       ///< A lower bound on how long the stall has lasted so far.
    bool blocked = false;                    ///< In a system call, rather than computing.
    unsigned skipped = 0;                    ///< Stalls of this shard that went unreported since the last report.
    std::vector<std::string> backtrace = {}; ///< Innermost first. Empty without `StallOptions::backtraceSignal`.
    std::string group = {};                  ///< The name of the culprit's scheduling group. Empty for an idler.
    std::string activity = {};               ///< What the culprit's time counts for, such as `GET /burn`.
};

/// The settings of the stall detector, which runs on a thread of its own, which sleeps while the shards do. Time in
/// which the kernel runs something else is no stall. A plain value.
struct StallOptions {
    /// How long one piece of code may hold its shard. Zero turns the detector off. Otherwise at least 100 us.
    Duration threshold = std::chrono::milliseconds{250};
    /// The least time between two reports of one shard.
    Duration reportInterval = std::chrono::seconds{1};
    /// A signal of your choice, such as `SIGRTMIN`, with which to take backtraces; zero for none. The signal can make
    /// the stalled system call fail with EINTR. Frames beyond the first need `-fno-omit-frame-pointer`.
    int backtraceSignal = 0;
    /// Runs on the detector's thread, and must not throw. If empty, the stall is logged.
    std::function<void(const Stall&)> onStall = nullptr;
};

} // namespace pinwheel
