#include <pinwheel/shard/placement.hpp>

#include <pinwheel/shard/detail/placement/cpu_list.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

namespace pinwheel {
namespace {

using Cpus = std::vector<Cpu>;

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... arguments) {
    throw std::invalid_argument{fmt::format(format, std::forward<Args>(arguments)...)};
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<unsigned> idsOf(const Cpus& cpus) {
    std::vector<unsigned> ids(cpus.size());
    std::ranges::transform(cpus, ids.begin(), &Cpu::id);
    std::ranges::sort(ids);
    return ids;
}

template <std::predicate<const Cpu&> Test>
Cpus cpusWhere(Cpus cpus, Test test) {
    std::erase_if(cpus, std::not_fn(test));
    return cpus;
}

/// An isolated CPU is used only on request. An affinity mask with nothing but isolated CPUs counts as a request.
Cpus usableByDefault(const Topology& topology) {
    const Cpus allowed = cpusWhere(topology.cpus, [](const Cpu& cpu) { return cpu.allowed; });
    const Cpus ordinary = cpusWhere(allowed, [](const Cpu& cpu) { return !cpu.isolated; });
    return ordinary.empty() ? allowed : ordinary;
}

Cpus cpusInList(const Topology& topology, const std::string& list, std::string_view setting) {
    const Cpus nameable = cpusWhere(topology.cpus, [](const Cpu& cpu) { return cpu.allowed || cpu.isolated; });
    Cpus cpus;
    for (const unsigned id : detail::parseCpuList(list, setting)) {
        const auto found = std::ranges::find(nameable, id, &Cpu::id);
        if (found == nameable.end()) {
            refuse("{} {:?} names CPU {}, which this process may not use; it may use {}", setting, list, id,
                   detail::formatCpuList(idsOf(nameable)));
        }
        cpus.push_back(*found);
    }
    return cpus;
}

/// First threads of cores come before their siblings, then faster cores before slower, then the nodes by `policy`.
Cpus sortedBestFirst(Cpus cpus, NumaPolicy policy) {
    using Rank = std::tuple<unsigned, long, unsigned, unsigned, unsigned>;
    std::ranges::sort(cpus, {}, &Cpu::id);
    std::map<unsigned, unsigned> seenOfCore;
    std::map<std::tuple<unsigned, unsigned, unsigned>, unsigned> seenOfNode;
    std::map<Rank, Cpu> ranked;
    for (const Cpu& cpu : cpus) {
        const unsigned sibling = seenOfCore[cpu.core];
        ++seenOfCore[cpu.core];
        // To spread, each node gives one CPU in each round.
        unsigned& peersOnNode = seenOfNode[{sibling, cpu.speed, cpu.node}];
        const unsigned round = policy == NumaPolicy::Spread ? peersOnNode : 0;
        ++peersOnNode;
        ranked.emplace(Rank{sibling, -long{cpu.speed}, round, cpu.node, cpu.id}, cpu);
    }
    std::ranges::transform(ranked, cpus.begin(), [](const auto& entry) { return entry.second; });
    return cpus;
}

Cpus firstOfEachCore(const Cpus& cpus) {
    Cpus firsts;
    std::set<unsigned> cores;
    for (const Cpu& cpu : cpus) {
        const bool isFirst = cores.insert(cpu.core).second;
        if (isFirst) firsts.push_back(cpu);
    }
    return firsts;
}

/// The CPUs that shards may have, in the order in which they get them.
Cpus candidates(const Topology& topology, const RuntimeOptions& options) {
    Cpus cpus = options.cpus ? cpusInList(topology, *options.cpus, "cpus") : usableByDefault(topology);
    if (cpus.empty()) refuse("the topology has no CPU that the process may use");
    if (options.keepFree) {
        const std::vector<unsigned> kept = detail::parseCpuList(*options.keepFree, "keepFree");
        const std::string before = detail::formatCpuList(idsOf(cpus));
        std::erase_if(cpus, [&](const Cpu& cpu) { return std::ranges::count(kept, cpu.id) != 0; });
        if (cpus.empty()) refuse("keepFree {:?} leaves no CPU; leave at least one of {}", *options.keepFree, before);
    }
    if (!options.cpus) cpus = sortedBestFirst(std::move(cpus), options.numa);
    if (options.physicalCoresOnly) cpus = firstOfEachCore(cpus);
    return cpus;
}

struct Count {
    std::size_t shards;
    std::string why;
};

Count chooseCount(const Topology& topology, const RuntimeOptions& options, const Cpus& cpus) {
    const std::string ids = detail::formatCpuList(idsOf(cpus));
    if (options.shards) {
        const unsigned shards = *options.shards;
        if (shards == 0 || shards > detail::maxShards)
            refuse("shards is {}; it must be from 1 to {}", shards, detail::maxShards);
        if (options.pin && shards > cpus.size()) {
            refuse("{} shards cannot each be pinned to one of {} ({}); ask for at most {}, or turn pinning off", shards,
                   counted(cpus.size(), "CPU"), ids, cpus.size());
        }
        return {shards, "as asked"};
    }
    if (!options.cpus && topology.quota && std::ceil(*topology.quota) < static_cast<double>(cpus.size())) {
        return {static_cast<std::size_t>(std::max(std::ceil(*topology.quota), 1.0)),
                fmt::format("the cgroup's quota of {:g} CPUs, rounded up", *topology.quota)};
    }
    return {std::min<std::size_t>(cpus.size(), detail::maxShards),
            fmt::format("one for each {} {} ({}){}", options.physicalCoresOnly ? "physical core" : "CPU",
                        options.cpus ? "in the list" : "that the process may use", ids,
                        options.keepFree ? ", but for those kept free" : "")};
}

} // namespace

Plan planPlacement(const Topology& topology, const RuntimeOptions& options) {
    const Cpus cpus = candidates(topology, options);
    const Count count = chooseCount(topology, options, cpus);

    Plan plan;
    plan.shards.resize(count.shards);
    if (options.pin) {
        std::copy_n(cpus.begin(), count.shards, plan.shards.begin());
    } else {
        plan.sharedCpus = idsOf(cpus);
    }
    plan.helperCpus =
        idsOf(options.helperCpus ? cpusInList(topology, *options.helperCpus, "helperCpus") : usableByDefault(topology));
    plan.reason = fmt::format("{}: {}", counted(count.shards, options.pin ? "shard" : "unpinned shard"), count.why);
    return plan;
}

} // namespace pinwheel
