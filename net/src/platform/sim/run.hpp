#pragma once

#include "platform/sim/network/network.hpp"
#include "platform/sim/world.hpp"

#include <pinwheel/sim.hpp>

namespace pinwheel::detail::sim {

/// Owns the parts of one run.
class Run final : WorldExtension, NonCopyable {
public:
    explicit Run(const SimulationOptions& options);

    /// Needs the kernel's mutex. Throws `std::invalid_argument`, and then changes nothing.
    void setFaults(const SimulatedFaults& faults);

    const std::uint64_t seed;
    World world;
    Network network;
    RandomBits usersBits; ///< Apart from the Choices, so that a draw changes no later choice.
    Simulation simulation{*this};

private:
    void attachThisThread() noexcept override;
    void powerWasLost(Host& host) override { network.powerWasLost(host); }
};

/// The calling thread's run, for a call named `what` that needs one.
Run& requireRun(const char* what) noexcept;

/// A KernelEntry for one of the user's calls, named `what`. It takes no step.
class UsersCall {
public:
    explicit UsersCall(const char* what) : run{requireRun(what)} {}

    Run& run;
    const KernelEntry entry;
    Thread& thread = entry.thread;
    const EventLog& log = entry.kernel.log;
    /// What a killed process does must not reach the rest of the world.
    const bool callerIsKilled = entry.process.isKilled;
};

} // namespace pinwheel::detail::sim
