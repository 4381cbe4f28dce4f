#pragma once

#include "search.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pinwheel::cli::sweep {

/// What keeps the capacity from being higher.
enum class Limit : std::uint8_t {
    HotShard,    ///< A shard of the server is full, while the server as a whole has room.
    AllShards,   ///< The server is full.
    Generator,   ///< The load generator has no CPU time left, or sends late.
    Connections, ///< All of the generator's connections are in use, though the server answers as quickly as ever.
    Errors,      ///< Requests fail while the server has room.
    Waiting,     ///< The server has room, and requests spend their time waiting for something else.
    Latency,     ///< The server has room, and misses the limit all the same.
    MaxRate,     ///< Nothing, up to the highest rate that may be offered.
    MaxSteps,    ///< Nothing, in as many steps as may be run.
    CutShort,    ///< It is not known, since the search did not reach its end.
};

/// The fixed word for JSON, such as "hotShard".
[[nodiscard]] std::string_view wordFor(Limit limit) noexcept;

/// Whether the server's own limit was not reached, so that it may serve more than the capacity found.
[[nodiscard]] bool serverMayDoMore(Limit limit) noexcept;

struct Verdict {
    Limit limit;
    std::string text; ///< For people. It can hold the server's own names, unescaped.
};

/// What the steps do not show of a sweep.
struct Circumstances {
    unsigned connections = 0;
    bool sharedCpus = false; ///< The generator could run on the server's CPUs.
    /// Why the search did not reach its end, if it did not.
    std::optional<std::string> cutShortBecause = {};
};

/// Judges a search that has at least one step, by the lowest load that missed the limit.
[[nodiscard]] Verdict judge(const CapacitySearch& search, const Circumstances& circumstances);

} // namespace pinwheel::cli::sweep
