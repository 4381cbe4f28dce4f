#include "platform/linux/machine.hpp"

#include "platform/linux/cpu_quota.hpp"
#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/placement/cpu_list.hpp>

#include <fmt/format.h>
#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <stdexcept>

namespace pinwheel::detail {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap bitmapOf(unsigned index) {
    Bitmap bitmap{hwloc_bitmap_alloc(), hwloc_bitmap_free};
    if (!bitmap) throw std::bad_alloc{};
    hwloc_bitmap_only(bitmap.get(), index);
    return bitmap;
}

std::shared_ptr<hwloc_topology> emptyTopology() {
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) != 0) throw std::system_error{systemError(errno), "cannot start hwloc"};
    return {topology, hwloc_topology_destroy};
}

void load(hwloc_topology_t topology) {
    if (hwloc_topology_load(topology) != 0) throw std::system_error{systemError(errno), "cannot read the topology"};
}

/// The product of the counts in "pack:2 core:16 pu:2" or "2 16 2", so that a huge machine is refused before it is
/// built.
double sizeOfSynthetic(const std::string& description) {
    double size = 1;
    for (std::string& level : splitWords(description)) {
        level.erase(std::min(level.find_first_of("(["), level.size()));
        size *= std::max(std::strtod(level.substr(level.find(':') + 1).c_str(), nullptr), 1.0);
    }
    return size;
}

std::vector<unsigned> isolatedCpus() {
    std::string list;
    std::getline(std::ifstream{"/sys/devices/system/cpu/isolated"}, list);
    return list.empty() ? std::vector<unsigned>{} : parseCpuList(list, "isolcpus");
}

} // namespace

HwlocMachine::HwlocMachine() : topology_{emptyTopology()} {
    // Otherwise hwloc would move the calling thread to each CPU in turn, to ask it about itself.
    hwloc_topology_set_flags(topology_.get(), HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    load(topology_.get());
}

HwlocMachine::HwlocMachine(const std::string& description) : topology_{emptyTopology()} {
    // To hwloc a blank separates two levels, so the blanks that people leave around a colon must go.
    std::string clean;
    for (const std::string& word : splitWords(description)) {
        if (!clean.empty() && !clean.ends_with(':') && !word.starts_with(':')) clean += ' ';
        clean += word;
    }
    const bool isPlausible = !clean.contains('\0') && sizeOfSynthetic(clean) <= maxCpus;
    const bool isAccepted = isPlausible && hwloc_topology_set_synthetic(topology_.get(), clean.c_str()) == 0;
    if (!isAccepted) {
        throw std::invalid_argument{
            fmt::format("{:?} does not describe a machine of up to {} CPUs, as \"pack:2 numa:1 core:16 pu:2\" does",
                        description, maxCpus)};
    }
    load(topology_.get());
}

std::vector<Cpu> HwlocMachine::cpus() const {
    hwloc_topology_t topology = topology_.get();
    std::vector<Cpu> cpus;
    for (hwloc_obj_t unit = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); unit != nullptr;
         unit = unit->next_cousin) {
        const hwloc_obj* core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
        const hwloc_obj* package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, unit);
        // hwloc orders the kinds of core from the most frugal to the fastest.
        const int kind = hwloc_cpukinds_get_by_cpuset(topology, unit->cpuset, 0);
        cpus.push_back({.id = unit->os_index,
                        .core = (core != nullptr ? core : unit)->logical_index,
                        .node = static_cast<unsigned>(std::max(hwloc_bitmap_first(unit->nodeset), 0)),
                        .package = package != nullptr ? package->logical_index : 0,
                        .speed = static_cast<unsigned>(std::max(kind, 0))});
    }
    return cpus;
}

Topology HwlocMachine::topology() const {
    Topology topology{cpus(), readCpuQuota()};
    const std::vector<unsigned> allowed = processCpus();
    const std::vector<unsigned> isolated = isolatedCpus();
    for (Cpu& cpu : topology.cpus) {
        cpu.allowed = std::ranges::binary_search(allowed, cpu.id);
        cpu.isolated = std::ranges::binary_search(isolated, cpu.id);
    }
    return topology;
}

Result<void> HwlocMachine::pinThisThread(const Cpu& cpu) const {
    const Bitmap wanted = bitmapOf(cpu.id);
    const Bitmap got = bitmapOf(cpu.id);
    if (hwloc_set_cpubind(topology_.get(), wanted.get(), HWLOC_CPUBIND_THREAD) != 0) return failure(systemError(errno));
    if (hwloc_get_cpubind(topology_.get(), got.get(), HWLOC_CPUBIND_THREAD) != 0) return failure(systemError(errno));
    if (hwloc_bitmap_isequal(wanted.get(), got.get()) == 0) return failure(std::errc::operation_not_supported);
    return {};
}

Result<void> HwlocMachine::keepMemoryNear(const Cpu& cpu) const {
    if (hwloc_get_nbobjs_by_type(topology_.get(), HWLOC_OBJ_NUMANODE) <= 1) return {};
    const int flags = HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET;
    if (hwloc_set_membind(topology_.get(), bitmapOf(cpu.node).get(), HWLOC_MEMBIND_BIND, flags) == 0) return {};
    return failure(systemError(errno));
}

} // namespace pinwheel::detail

namespace pinwheel {

Topology Topology::synthetic(const std::string& description) { return {detail::HwlocMachine{description}.cpus(), {}}; }

} // namespace pinwheel
