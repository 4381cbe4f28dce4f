#pragma once

#include "platform/shard_platform.hpp"

#include <memory>
#include <string>
#include <vector>

struct hwloc_topology;

namespace pinwheel::detail {

/// A machine as hwloc describes it. All use of hwloc is in this class.
class HwlocMachine final : public Machine {
public:
    /// The real machine, within the process's cpuset.
    HwlocMachine();
    /// An imagined machine, in hwloc's notation. Throws `std::invalid_argument`.
    explicit HwlocMachine(const std::string& description);

    /// Only what hwloc knows, so every CPU counts as allowed.
    [[nodiscard]] std::vector<Cpu> cpus() const;

    /// Adds to `cpus` what hwloc leaves out: the affinity mask, the isolated CPUs and the quota.
    [[nodiscard]] Topology topology() const override;
    [[nodiscard]] Result<void> pinThisThread(const Cpu& cpu) const override;
    [[nodiscard]] Result<void> keepMemoryNear(const Cpu& cpu) const override;

private:
    std::shared_ptr<hwloc_topology> topology_;
};

} // namespace pinwheel::detail
