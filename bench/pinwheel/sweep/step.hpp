#pragma once

#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::cli::sweep {

using Seconds = std::chrono::duration<double>;

/// From this load on, queues build up.
inline constexpr double saturatedLoad = 0.9;

/// How near one of the server's shards was to having no time left for requests.
struct ShardLoad {
    unsigned shard = 0;
    double load = 0;              ///< The share that it used of the time that background work could not keep.
    double steal = 0;             ///< The share of its time in which it waited for a CPU.
    std::string topActivity = {}; ///< Empty if the server names none.
};

/// What tells whether the load generator held a step back.
struct GeneratorLoad {
    double load = 0;          ///< Busy time and steal, on the shard that had most; from 0 to 1.
    Duration latenessP99{};   ///< How late requests went out although a connection was free.
    double connectionUse = 0; ///< The share of the time in which a connection had a request out.
};

/// Whether a step met the limit, or else the first of these reasons why not.
enum class StepResult : std::uint8_t {
    Met,
    Errors, ///< Too many requests failed.
    Slow,   ///< The p99 is beyond the limit.
    Behind, ///< Too few requests were served, or sent.
};

/// The fixed word for JSON and tables, such as "slow".
[[nodiscard]] std::string_view wordFor(StepResult result) noexcept;

/// What one offered load did, over the window that was measured. A plain value.
struct Step {
    unsigned offeredPerSecond = 0;
    Duration length{};

    std::uint64_t due = 0;    ///< Requests that were due in the window.
    std::uint64_t errors = 0; ///< Those of them that failed, or got a status of 400 or above.
    std::uint64_t unsent = 0; ///< Those of them that were given up before a connection came free.
    std::uint64_t served = 0; ///< Good replies that ended in the window, whenever they were due.
    std::string firstError = {};

    /// Of all that were due, from when they were due. Empty if none was.
    std::optional<Duration> p50 = {};
    std::optional<Duration> p99 = {};
    /// The mean time from sending a request to the end of its reply.
    Duration meanReplyTime{};

    std::vector<ShardLoad> shards = {};
    GeneratorLoad generator = {};

    [[nodiscard]] double servedPerSecond() const noexcept;
    /// The rate served, up to the rate offered. A backlog from the warm-up that ends in the window is no sign of more.
    [[nodiscard]] double sustainedPerSecond() const noexcept;
    /// Whether nearly as many requests were served as were due.
    [[nodiscard]] bool keptUp() const noexcept;
    [[nodiscard]] bool hasTooManyErrors() const noexcept;
    [[nodiscard]] StepResult result(Duration p99Limit) const noexcept;
    /// Whether the step counts towards the capacity.
    [[nodiscard]] bool meets(Duration p99Limit) const noexcept { return result(p99Limit) == StepResult::Met; }
    /// The shard with the highest load. There must be a shard.
    [[nodiscard]] const ShardLoad& busiestShard() const noexcept;
};

} // namespace pinwheel::cli::sweep
