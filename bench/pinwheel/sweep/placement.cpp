#include "placement.hpp"

#include <pinwheel/shard/detail/host.hpp>
#include <pinwheel/shard/placement.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace pinwheel::cli::sweep {
namespace {

/// All that the options allow, whatever number of shards they ask for.
std::vector<unsigned> allowedCpus(RuntimeOptions options, const Topology& topology) {
    options.pin = false;
    return planPlacement(topology, options).sharedCpus;
}

unsigned plannedShards(const RuntimeOptions& options, const Topology& topology) {
    return static_cast<unsigned>(planPlacement(topology, options).shards.size());
}

bool mayRunOn(const ServerCpus& server, unsigned cpu) {
    return std::ranges::any_of(server, [&](const std::optional<unsigned>& pinned) { return !pinned || pinned == cpu; });
}

RuntimeOptions awayFromServer(RuntimeOptions options, const Topology& topology, const ServerCpus& server) {
    std::vector<unsigned> freeCpus = allowedCpus(options, topology);
    std::erase_if(freeCpus, [&](unsigned cpu) { return mayRunOn(server, cpu); });
    if (freeCpus.size() < options.shards.value_or(1)) {
        options.pin = false;
        if (!options.shards) options.shards = std::max(plannedShards(options, topology) / 2, 1U);
        return options;
    }

    // Unlike a list of CPUs, this leaves the runtime its own order of cores, and its regard for the cgroup's quota.
    std::vector<unsigned> others;
    for (const Cpu& cpu : topology.cpus) {
        if (std::ranges::count(freeCpus, cpu.id) == 0) others.push_back(cpu.id);
    }
    options.keepFree = detail::formatCpuList(others);
    return options;
}

} // namespace

bool sharesCpus(const RuntimeOptions& options, const Topology& topology, const ServerCpus& server) {
    return std::ranges::any_of(allowedCpus(options, topology), [&](unsigned cpu) { return mayRunOn(server, cpu); });
}

RuntimeOptions placeGenerator(RuntimeOptions options, const Topology& topology, const ServerCpus& server,
                              unsigned connections) {
    if (options.shards > connections) {
        throw std::invalid_argument{
            fmt::format("each of {} shards needs a connection; give more --connections", *options.shards)};
    }
    if (!options.cpus && sharesCpus(options, topology, server)) options = awayFromServer(options, topology, server);
    if (sharesCpus(options, topology, server)) options.reactor.spinBeforeSleep = {};
    if (plannedShards(options, topology) > connections) options.shards = connections;
    return options;
}

} // namespace pinwheel::cli::sweep
