#include "commands.hpp"
#include "file_backend.hpp"
#include "table.hpp"

#include <pinwheel/core/file_system.hpp>
#include <pinwheel/net/detail/program/runtime_flags.hpp>
#include <pinwheel/shard/detail/placement/cpu_list.hpp>
#include <pinwheel/shard/placement.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

namespace pinwheel::cli {
namespace {

struct TopologySettings {
    RuntimeOptions runtime;
    std::optional<std::string> synthetic;
    bool json = false;
};

Json planAsJson(const Plan& plan) {
    Json shards = Json::array();
    for (const std::optional<Cpu>& cpu : plan.shards) {
        const auto field = [&](unsigned Cpu::* member) { return cpu ? Json((*cpu).*member) : Json(nullptr); };
        shards.push_back({{"shard", shards.size()},
                          {"cpu", field(&Cpu::id)},
                          {"core", field(&Cpu::core)},
                          {"node", field(&Cpu::node)}});
    }
    return {{"shards", shards}, {"reason", plan.reason}, {"helperCpus", plan.helperCpus}};
}

std::string useOf(const Cpu& cpu, const Plan& plan) {
    const auto shard = std::ranges::find_if(plan.shards, [&](const auto& each) { return each && each->id == cpu.id; });
    if (shard != plan.shards.end()) return fmt::format("shard {}", shard - plan.shards.begin());
    if (std::ranges::binary_search(plan.sharedCpus, cpu.id)) return "shared";
    if (cpu.isolated) return "isolated";
    return cpu.allowed ? "free" : "not allowed";
}

void draw(const Topology& topology, const Plan& plan) {
    using Cores = std::map<unsigned, std::vector<Cpu>>;
    std::map<std::pair<unsigned, unsigned>, Cores> nodes;
    for (const Cpu& cpu : topology.cpus) nodes[{cpu.package, cpu.node}][cpu.core].push_back(cpu);
    const unsigned fastest = std::ranges::max(topology.cpus, {}, &Cpu::speed).speed;

    for (const auto& [place, cores] : nodes) {
        fmt::print("package {}, NUMA node {}\n", place.first, place.second);
        for (const auto& [core, cpus] : cores) {
            std::string line = fmt::format("{} core {:<4}", core == cores.rbegin()->first ? "└─" : "├─", core);
            for (const Cpu& cpu : cpus)
                line += fmt::format("{:<23}", fmt::format("cpu {}: {}", cpu.id, useOf(cpu, plan)));
            if (cpus.front().speed < fastest) line += "(slower)";
            fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
        }
    }
    fmt::print("\n{}\nhelper threads: CPUs {}\n", plan.reason, detail::formatCpuList(plan.helperCpus));
    if (topology.quota) fmt::print("cgroup quota: {:g} CPUs\n", *topology.quota);
}

void showTopology(const TopologySettings& settings) {
    const Topology topology = settings.synthetic ? Topology::synthetic(*settings.synthetic) : Topology::detect();
    const Plan plan = planPlacement(topology, withEnvironment(settings.runtime));
    std::optional<FileBackendChoice> files;
    if (!settings.synthetic) files = probeFileBackend().value(); // an imagined machine has no kernel to ask

    if (settings.json) {
        Json json = planAsJson(plan);
        if (files) json["files"] = {{"backend", nameOf(files->backend)}, {"reason", files->reason}};
        fmt::print("{}\n", json.dump());
        return;
    }
    draw(topology, plan);
    if (files) {
        const bool hasRing = files->backend == Config::FileBackend::Uring;
        fmt::print("files: {}, because {}\n", hasRing ? "io_uring" : "helper threads", files->reason);
    }
}

} // namespace

void addTopologyCommand(detail::Command& parent) {
    detail::Command& command = parent.subcommand("topology", "Show the machine, where each shard would go, and why");
    const auto settings = std::make_shared<TopologySettings>();
    TopologySettings& to = *settings;
    command.option("--synthetic", "DESCRIPTION", "Plan for an imagined machine, such as \"pack:2 numa:1 core:16 pu:2\"",
                   [&](const std::string& value) { to.synthetic = value; });
    command.flag("--json", "Print JSON instead of a drawing", [&] { to.json = true; });
    detail::addRuntimeFlags(command, to.runtime);
    command.action([settings] { showTopology(*settings); });
}

} // namespace pinwheel::cli
