#pragma once

#include <pinwheel/shard/options.hpp>
#include <pinwheel/shard/topology.hpp>

#include <optional>
#include <vector>

namespace pinwheel::cli::sweep {

/// The CPU of each of the server's shards, or nothing for one that is not pinned. Empty for a server elsewhere.
using ServerCpus = std::vector<std::optional<unsigned>>;

/// Whether a generator with these options may run where the server does.
[[nodiscard]] bool sharesCpus(const RuntimeOptions& options, const Topology& topology, const ServerCpus& server);

/// Completes the generator's options, so that it disturbs a server on the same machine as little as it can.
///
/// Unless its CPUs are given, the generator takes those that the server leaves free. If it cannot, it is not pinned,
/// and takes half as many shards as there are CPUs. It never spins where the server may run, and never has more shards
/// than connections. A pure function, which throws `std::invalid_argument` for options that cannot be met.
[[nodiscard]] RuntimeOptions placeGenerator(RuntimeOptions options, const Topology& topology, const ServerCpus& server,
                                            unsigned connections);

} // namespace pinwheel::cli::sweep
