#pragma once

#include "../latencies.hpp"
#include "page_file.hpp"

#include <pinwheel/shard.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace pinwheel::cli {

/// What the shards are made to do while they are measured.
struct Workload {
    enum class Kind : std::uint8_t { Echo, Messages, Duty, None, Files };

    Kind kind = Kind::Echo;
    Duration duration = std::chrono::seconds{3};

    /// Those that make requests: connections, or fibers that call or read, on each shard.
    unsigned clients = 4;
    /// Requests a second, over all clients. If unset, each sends again as soon as it is answered.
    std::optional<double> rate;

    /// Duty: the share of each period that each shard computes for; one value serves for all.
    std::vector<double> duty{0.5};
    Duration period = std::chrono::milliseconds{1};

    /// Files: what is read.
    const PageFile* file = nullptr;

    /// Fibers on each shard that compute beside the workload, in a scheduling group of their own.
    unsigned background = 0;

    [[nodiscard]] bool makesRequests() const noexcept { return kind != Kind::Duty && kind != Kind::None; }
};

struct Measurement {
    Utilization window;
    /// The latency of each request, counted from when the request was due to be sent.
    Latencies latencies = {};
    /// Duty: the share of the window that each shard spent computing, by the workload's own clock.
    std::vector<double> computed = {};
    /// The share of the shards' CPUs that the kernel charged to the process.
    double kernelCpu = 0;
};

/// Runs the workload for its duration. Throws if a request fails or a reply is wrong. Blocks; an ordinary thread only.
[[nodiscard]] Measurement measure(Runtime& runtime, const Workload& workload);

} // namespace pinwheel::cli
