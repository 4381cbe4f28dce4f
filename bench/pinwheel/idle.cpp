#include "commands.hpp"
#include "progress.hpp"
#include "table.hpp"
#include "workload.hpp"

#include <program/runtime_flags.hpp>
#include <program/values.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <memory>
#include <stdexcept>

namespace pinwheel::program {
namespace {

const std::initializer_list<std::string_view> workloadNames{"echo", "messages", "duty", "none"};

struct IdleSettings {
    RuntimeOptions runtime;
    Workload workload;
    bool json = false;
    std::string dutyFlag;    ///< One that was given and concerns only the duty workload.
    std::string requestFlag; ///< Likewise for the workloads that make requests.
};

std::string nameOf(const Workload& workload) {
    return std::string{workloadNames.begin()[std::to_underlying(workload.kind)]};
}

void validate(const IdleSettings& settings, unsigned shards) {
    const Workload& workload = settings.workload;
    if (!settings.dutyFlag.empty() && workload.kind != Workload::Kind::Duty) {
        throw std::invalid_argument{settings.dutyFlag + " needs --workload duty"};
    }
    if (!settings.requestFlag.empty() && !workload.makesRequests()) {
        throw std::invalid_argument{settings.requestFlag + " needs --workload echo or messages"};
    }
    if (workload.duty.size() != 1 && workload.duty.size() != shards) {
        throw std::invalid_argument{fmt::format("--duty has {} values for {} shards; give one, or one for each shard",
                                                workload.duty.size(), shards)};
    }
}

void run(const IdleSettings& settings) {
    const Workload& workload = settings.workload;
    Runtime runtime{settings.runtime};
    validate(settings, runtime.shardCount());
    const Measurement measurement = [&] {
        const Progress progress{runtime, nameOf(workload), workload.duration};
        return measure(runtime, workload);
    }();

    Json report = Json::parse(toJson(measurement.window));
    report["workload"] = nameOf(workload);
    if (workload.makesRequests()) report["requestsPerSecond"] = measurement.requestsPerSecond;
    if (settings.json) {
        fmt::print("{}\n", report.dump());
        return;
    }
    fmt::print("Workload {} for {:.1f} s on {}\n\n{}", nameOf(workload), measurement.window.seconds(),
               runtime.plan().reason, utilizationTable(report, stdoutTakesColour()));
    if (workload.makesRequests())
        fmt::print("\n{:.0f} requests a second, each reply checked\n", measurement.requestsPerSecond);
}

} // namespace

void addIdleCommand(const Command& parent) {
    const Command command =
        parent.subcommand("idle", "Run a workload on pinned shards, and report each core's idle ratio");
    const auto settings = std::make_shared<IdleSettings>();
    IdleSettings& to = *settings;
    command.option(
        "--workload", "echo|messages|duty|none",
        "Loopback TCP requests that each call another shard (default); those calls alone; timed computing; nothing",
        [&](const std::string& value) {
            to.workload.kind = static_cast<Workload::Kind>(parseChoice(value, workloadNames));
        });
    command.option("--duration", "DURATION", "How long to measure (default: 3s)",
                   [&](const std::string& value) { to.workload.duration = parsePositiveDuration(value); });
    command.option("--clients", "N", "echo, messages: connections or callers on each shard (default: 4)",
                   [&](const std::string& value) {
                       to.workload.clients = parseCount(value, 1, 10'000);
                       to.requestFlag = "--clients";
                   });
    command.option("--rate", "N", "echo, messages: requests a second to offer (default: all that are answered)",
                   [&](const std::string& value) {
                       to.workload.rate = parseCount(value, 1, 1'000'000'000);
                       to.requestFlag = "--rate";
                   });
    command.option("--duty", "PERCENT,...", "duty: each shard's load; one value serves for all (default: 50)",
                   [&](const std::string& value) {
                       to.workload.duty = parsePercentages(value);
                       to.dutyFlag = "--duty";
                   });
    command.option("--period", "DURATION", "duty: one round of computing and sleeping (default: 1ms)",
                   [&](const std::string& value) {
                       to.workload.period = parsePositiveDuration(value);
                       to.dutyFlag = "--period";
                   });
    command.flag("--json", "Print JSON instead of a table", [&] { to.json = true; });
    addRuntimeFlags(command, to.runtime);
    command.action([settings] { run(*settings); });
}

} // namespace pinwheel::program
