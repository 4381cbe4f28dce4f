#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/shard/stalls.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace pinwheel {

/// How shards are assigned to NUMA nodes when there are fewer shards than CPUs.
enum class NumaPolicy : std::uint8_t {
    Compact, ///< Fill one node first: the cheapest messages.
    Spread,  ///< Take the nodes in turn: the most cache and memory bandwidth.
};

/// The settings of a runtime. A plain value.
///
///     Runtime runtime{{.cpus = "2-5", .reactor = {.spinBeforeSleep = 50us}}};
struct RuntimeOptions {
    /// The CPUs to run on, in shard order, such as "0-3,8". If unset, `PINWHEEL_CPUS`, or else the best of those that
    /// the process may use. It may name `isolcpus` CPUs.
    std::optional<std::string> cpus = {};

    /// How many shards, from 1 to 4096. If unset, `PINWHEEL_SHARDS`, or else one for each CPU, within the cgroup's CPU
    /// quota unless `cpus` is given. More shards than CPUs needs `pin` off.
    std::optional<unsigned> shards = {};

    /// Binds each shard to its CPU, and its memory to that CPU's node. If off, the shards share all the chosen CPUs.
    bool pin = true;

    /// For each shard's reactor.
    Config reactor = {};

    /// Orders the CPUs when `cpus` does not.
    NumaPolicy numa = NumaPolicy::Compact;

    /// Uses one hardware thread of each core, and leaves its siblings free.
    bool physicalCoresOnly = false;

    /// CPUs to put no shard on, such as "0,1".
    std::optional<std::string> keepFree = {};

    /// The CPUs for helper threads. If unset, all that the process may use and that are not isolated. A shard's own
    /// `Config::helperCpus`, if set, wins for its `offload`.
    std::optional<std::string> helperCpus = {};

    /// Adjusts one shard's copy of `reactor`. Called for each shard in turn, on the thread that makes the runtime.
    std::function<void(unsigned shard, Config& config)> configureShard = nullptr;

    /// Messages that can be in flight from one shard to another: a power of two from 2 to 65536. If unset, 256 for up
    /// to 16 shards, falling to 16 for many. Each scheduling group that sends has rings of its own, at 64 bytes a
    /// message, until the runtime ends.
    std::optional<unsigned> ringCapacity = {};

    /// When a shard counts as stalled, and how that is reported.
    StallOptions stalls = {};
};

/// Fills `cpus` and `shards`, where unset, from `PINWHEEL_CPUS` and `PINWHEEL_SHARDS`, as a Runtime does. Throws
/// `std::invalid_argument`, naming the variable, if one is malformed. Never waits; any thread.
[[nodiscard]] RuntimeOptions withEnvironment(RuntimeOptions options);

} // namespace pinwheel
