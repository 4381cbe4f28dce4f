#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pinwheel {

/// One hardware thread.
struct Cpu {
    unsigned id = 0;       ///< The kernel's number, as `taskset` takes it.
    unsigned core = 0;     ///< Shared by SMT siblings, and by nothing else in the machine.
    unsigned node = 0;     ///< The kernel's NUMA node number.
    unsigned package = 0;  ///< The processor's socket, counted from 0.
    unsigned speed = 0;    ///< The rank of its kind of core; higher is faster.
    bool allowed = true;   ///< In the process's affinity mask.
    bool isolated = false; ///< Named by `isolcpus`.
};

/// A machine as one process may use it. A plain value, so a test can describe any machine.
struct Topology {
    std::vector<Cpu> cpus;       ///< Those in the process's cpuset.
    std::optional<double> quota; ///< The CPUs' worth of time that its cgroups allow, if they set a limit.

    /// This machine and this process. Blocks while it reads from /sys; any thread.
    [[nodiscard]] static Topology detect();

    /// An imagined machine of up to 8192 CPUs, in hwloc's notation, such as "pack:2 numa:1 core:16 pu:2". Throws
    /// `std::invalid_argument`. Never waits; any thread.
    [[nodiscard]] static Topology synthetic(const std::string& description);
};

} // namespace pinwheel
