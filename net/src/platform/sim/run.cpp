#include "platform/sim/run.hpp"

#include "platform/sim/network/simulated_socket_platform.hpp"
#include "platform/sim/simulated_shard_platform.hpp"

#include <pinwheel/core/detail/diag/misuse.hpp>
#include <pinwheel/shard/detail/placement/cpu_list.hpp>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel::detail::sim {
namespace {

using namespace std::chrono_literals;

thread_local constinit Run* thisRun = nullptr;

template <typename T>
void requireInRange(const char* setting, const T& value, const T& least, const T& most, const char* allowed) {
    if (value >= least && value <= most) return;
    throw std::invalid_argument{fmt::format("{} is {}; it must be {}", setting, value, allowed)};
}

WorldOptions validatedWorldOptions(const SimulationOptions& options) {
    requireInRange<std::uint64_t>("SimulationOptions::maxSteps", options.maxSteps, 1, UINT64_MAX, "at least 1");
    requireInRange("SimulationOptions::cpus", options.cpus, 1U, maxShards, "from 1 to 4096");
    requireInRange<Duration>("SimulationOptions::maxNetworkDelay", options.maxNetworkDelay, 0s, 1h, "from 0 to 1 hour");
    requireInRange<Duration>("SimulationOptions::maxDiskDelay", options.maxDiskDelay, 0s, 1h, "from 0 to 1 hour");
    requireInRange<Duration>("SimulationOptions::stuckAfter", options.stuckAfter, 10ms, Duration::max(),
                             "at least 10 ms");
    return {.seed = options.seed,
            .maxSteps = options.maxSteps,
            .logsEvents = options.logEvents,
            .cpus = options.cpus,
            .maxDiskDelay = options.maxDiskDelay};
}

} // namespace

Run::Run(const SimulationOptions& options)
    : seed{options.seed}, world{validatedWorldOptions(options), *this}, network{world, options.maxNetworkDelay},
      usersBits{world.kernel.choices.anyNumber()} {
    setFaults(options.faults);
}

void Run::setFaults(const SimulatedFaults& faults) {
    constexpr const char* allowed = "a chance from 0 to 1";
    requireInRange("SimulatedFaults::connectionResets", faults.connectionResets, 0.0, 1.0, allowed);
    requireInRange("SimulatedFaults::lostDatagrams", faults.lostDatagrams, 0.0, 1.0, allowed);
    requireInRange("SimulatedFaults::duplicatedDatagrams", faults.duplicatedDatagrams, 0.0, 1.0, allowed);
    requireInRange("SimulatedFaults::diskErrors", faults.diskErrors, 0.0, 1.0, allowed);
    network.conditions.chanceOfReset = faults.connectionResets;
    network.conditions.chanceOfLostDatagram = faults.lostDatagrams;
    network.conditions.chanceOfDuplicateDatagram = faults.duplicatedDatagrams;
    world.diskConditions.chanceOfError = faults.diskErrors;
    world.diskConditions.capacity = faults.diskSize;
}

void Run::attachThisThread() noexcept {
    thisRun = this;
    thisShardPlatform = &simulatedShardPlatform();
    attachToNetwork(network);
}

Run& requireRun(const char* what) noexcept {
    if (thisThread == nullptr) misuse(what, "was called on a thread that is in no simulation");
    return *thisRun;
}

} // namespace pinwheel::detail::sim
