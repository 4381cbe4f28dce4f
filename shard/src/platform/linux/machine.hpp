#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/shard/topology.hpp>

#include <memory>
#include <string>

struct hwloc_topology;

namespace pinwheel::detail {

/// All that Pinwheel asks of hwloc. Once made, any number of threads may use it.
class Machine {
public:
    /// This one, within the process's cpuset.
    Machine();
    /// An imagined one. Throws `std::invalid_argument`.
    explicit Machine(const std::string& description);

    /// With every CPU marked as allowed.
    [[nodiscard]] std::vector<Cpu> cpus() const;

    /// As `cpus`, with what hwloc leaves out: the affinity mask, the isolated CPUs and the quota.
    [[nodiscard]] Topology asThisProcessSeesIt() const;

    /// Binds the calling thread, and reads the binding back.
    [[nodiscard]] Result<void> pinThisThread(const Cpu& cpu) const;

    /// Makes the pages that the calling thread first touches come from the CPU's node, while that has room.
    [[nodiscard]] Result<void> keepMemoryNear(const Cpu& cpu) const;

private:
    std::shared_ptr<hwloc_topology> topology_;
};

} // namespace pinwheel::detail
