#include "../commands.hpp"
#include "../file_backend.hpp"
#include "../output_file.hpp"
#include "experiment.hpp"

#include <pinwheel/core/detail/text.hpp>
#include <pinwheel/net/detail/program/runtime_flags.hpp>
#include <pinwheel/net/detail/program/values.hpp>
#include <pinwheel/program.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <memory>
#include <ranges>
#include <stdexcept>

namespace pinwheel::cli {
namespace {

struct IdleSettings {
    RuntimeOptions runtime;
    Workload workload;
    PageFileOptions file;
    bool json = false;
    bool csv = false;
    bool sweep = false;
    std::optional<Duration> duration;
    std::optional<std::string> html;
    std::string dutyFlag;    ///< A flag that was given, and that suits only the duty workload.
    std::string requestFlag; ///< A flag that was given, and that suits only the workloads that make requests.
    std::string fileFlag;    ///< A flag that was given, and that suits only the files workload.
};

/// Reads a list such as "25, 75%", as ratios.
std::vector<double> parsePercentages(std::string_view text) {
    constexpr std::string_view expected = "a list of percentages from 0 to 100, such as 25,75";
    std::vector<double> ratios;
    for (const auto part : std::views::split(text, ',')) {
        std::string_view item = detail::trimmed({part.begin(), part.end()});
        if (item.ends_with('%')) item.remove_suffix(1);
        const std::optional<double> percent = detail::parseNumber<double>(detail::trimmed(item));
        if (!percent || std::isnan(*percent) || *percent < 0 || *percent > 100) detail::refuseValue(text, expected);
        ratios.push_back(*percent / 100);
    }
    if (ratios.empty()) detail::refuseValue(text, expected);
    return ratios;
}

void validate(const IdleSettings& settings) {
    const Workload& workload = settings.workload;
    if (!settings.dutyFlag.empty() && workload.kind != Workload::Kind::Duty) {
        throw std::invalid_argument{settings.dutyFlag + " needs --workload duty"};
    }
    if (!settings.requestFlag.empty() && !workload.makesRequests()) {
        throw std::invalid_argument{settings.requestFlag + " needs --workload echo, messages or files"};
    }
    if (!settings.fileFlag.empty() && workload.kind != Workload::Kind::Files) {
        throw std::invalid_argument{settings.fileFlag + " needs --workload files"};
    }
    if (settings.json && settings.csv) throw std::invalid_argument{"give --json or --csv, not both"};
    if (settings.sweep && workload.rate)
        throw std::invalid_argument{"--sweep chooses the rates itself; leave out --rate"};
}

std::string describeRequests(const Json& report) {
    if (!report.contains("fileBackend")) return "requests a second, each reply checked";
    return fmt::format("reads of 4 KiB a second, each checked, with the back end \"{}\"",
                       report["fileBackend"].get<std::string>());
}

void printForPeople(const Json& report, const std::string& title) {
    if (report.contains("steps")) {
        fmt::print("{}\n\n{}", title, sweepTable(report));
        return;
    }
    fmt::print("{}\n\n{}{}\n", title, utilizationTable(report, coloursForStdout()),
               groupTable(report, GroupRows::EachShard));
    if (report.contains("requestsPerSecond")) {
        fmt::print("{:.0f} {}; p50 {:.1f} us, p99 {:.1f} us\n", report["requestsPerSecond"].get<double>(),
                   describeRequests(report), 1e6 * report["p50Seconds"].get<double>(),
                   1e6 * report["p99Seconds"].get<double>());
    }
    fmt::print("Over {:.1f} s the kernel charged {:.1f}% of these CPUs\n", report["seconds"].get<double>(),
               100 * report["kernelCpu"].get<double>());
}

void runIdle(IdleSettings& settings) {
    validate(settings);
    std::optional<OutputFile> html;
    if (settings.html) html.emplace(*settings.html);
    settings.workload.duration = settings.duration.value_or(std::chrono::seconds{settings.sweep ? 1 : 3});
    std::optional<PageFile> file;
    if (settings.workload.kind == Workload::Kind::Files) {
        file.emplace(settings.file, settings.runtime.reactor);
        settings.workload.file = &*file;
    }
    const Recording recording = settings.html && !settings.sweep ? Recording::On : Recording::Off;
    Experiment experiment{settings.runtime, settings.workload, recording};
    const Json report = settings.sweep ? experiment.sweep() : experiment.runOnce();

    if (settings.json) {
        fmt::print("{}\n", report.dump());
    } else if (settings.csv) {
        fmt::print("{}", settings.sweep ? sweepCsv(report) : utilizationCsv(report));
    } else {
        printForPeople(report, experiment.title());
    }
    if (html) html->writePage(experiment.recording(report));
}

void addFileFlags(detail::Command& command, IdleSettings& to) {
    command.option("--directory", "PATH", "files: where to make the file that is read (default: /var/tmp)",
                   [&](const std::string& value) {
                       if (value.empty()) detail::refuseValue(value, "a path");
                       to.file.directory = value;
                       to.fileFlag = "--directory";
                   });
    command.option("--file-mib", "N", "files: the size of that file, in MiB (default: 256)",
                   [&](const std::string& value) {
                       to.file.mebibytes = program::parseCount(value, 1, 1'048'576);
                       to.fileFlag = "--file-mib";
                   });
    command.flag("--cached", "files: read through the page cache, and not directly from the disk", [&] {
        to.file.direct = false;
        to.fileFlag = "--cached";
    });
    command.option("--file-backend", "automatic|uring|helpers",
                   "files: what carries out the reads (default: automatic)", [&](const std::string& value) {
                       to.runtime.reactor.fileBackend = parseFileBackend(value);
                       to.fileFlag = "--file-backend";
                   });
}

} // namespace

void addIdleCommand(detail::Command& parent) {
    detail::Command& command =
        parent.subcommand("idle", "Run a workload on pinned shards, and report each core's idle ratio");
    const auto settings = std::make_shared<IdleSettings>();
    IdleSettings& to = *settings;
    command.option("--workload", "echo|messages|files|duty|none",
                   "Loopback TCP requests that each call another shard (default); those calls alone; random reads; "
                   "timed computing; nothing",
                   [&](const std::string& value) {
                       to.workload.kind = static_cast<Workload::Kind>(detail::parseChoice(value, workloadNames));
                   });
    command.option("--duration", "DURATION", "How long to measure (default: 3s, or 1s for each step of a sweep)",
                   [&](const std::string& value) { to.duration = detail::parsePositiveDuration(value); });
    command.option("--clients", "N",
                   "echo, messages, files: connections, callers or readers on each shard (default: 4)",
                   [&](const std::string& value) {
                       to.workload.clients = program::parseCount(value, 1, 10'000);
                       to.requestFlag = "--clients";
                   });
    command.option("--rate", "N", "echo, messages, files: requests a second to offer (default: all that are answered)",
                   [&](const std::string& value) {
                       to.workload.rate = program::parseCount(value, 1, 1'000'000'000);
                       to.requestFlag = "--rate";
                   });
    command.option("--duty", "PERCENT,...", "duty: each shard's load; one value serves for all (default: 50)",
                   [&](const std::string& value) {
                       to.workload.duty = parsePercentages(value);
                       to.dutyFlag = "--duty";
                   });
    command.option("--period", "DURATION", "duty: one round of computing and sleeping (default: 1ms)",
                   [&](const std::string& value) {
                       to.workload.period = detail::parsePositiveDuration(value);
                       to.dutyFlag = "--period";
                   });
    addFileFlags(command, to);
    command.option("--background", "N",
                   "Also run N fibers on each shard that compute without end, in a scheduling group of their own",
                   [&](const std::string& value) { to.workload.background = program::parseCount(value, 0, 10'000); });
    command.flag("--json", "Print JSON instead of a table", [&] { to.json = true; });
    command.flag("--csv", "Print CSV instead of a table", [&] { to.csv = true; });
    command.option("--html", "FILE", "Also write a page of charts over the run",
                   [&](const std::string& value) { to.html = value; });
    command.flag("--sweep", "echo, messages, files: step through offered loads, with spinning and without", [&] {
        to.sweep = true;
        to.requestFlag = "--sweep";
    });
    detail::addRuntimeFlags(command, to.runtime);
    command.action([settings] { runIdle(*settings); });
}

} // namespace pinwheel::cli
