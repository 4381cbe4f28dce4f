#include "experiment.hpp"

#include "../file_backend.hpp"
#include "progress.hpp"

#include <pinwheel/core/file_system.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

namespace pinwheel::cli {

Experiment::Experiment(RuntimeOptions options, Workload workload, Recording recording)
    : options_{std::move(options)}, workload_{std::move(workload)} {
    // A long duty is no fault, and the stall detector's thread would add to the CPU time that is reported.
    options_.stalls.threshold = {};
    if (recording == Recording::On) samples_.emplace();
}

Json Experiment::run(const RuntimeOptions& options, const Workload& workload) {
    constexpr int samples = 120;
    Runtime runtime{options};
    if (workload.duty.size() != 1 && workload.duty.size() != runtime.shardCount()) {
        throw std::invalid_argument{fmt::format("--duty has {} values for {} shards; give one, or one for each shard",
                                                workload.duty.size(), runtime.shardCount())};
    }
    const std::string name{workloadNames[std::to_underlying(workload.kind)]};
    title_ = fmt::format("Workload {} on {}", name, runtime.plan().reason);
    const Measurement measured = [&] {
        const Progress progress{runtime,
                                workload.rate ? fmt::format("{} at {:.0f} a second", name, *workload.rate) : name,
                                workload.duration, samples_ ? &*samples_ : nullptr, samples};
        return measure(runtime, workload);
    }();

    const auto seconds = [](Duration duration) { return std::chrono::duration<double>{duration}.count(); };
    Json report = Json::parse(toJson(measured.window));
    report["workload"] = name;
    report["spinSeconds"] = seconds(options.reactor.spinBeforeSleep);
    report["kernelCpu"] = measured.kernelCpu;
    if (workload.makesRequests()) {
        report["offeredPerSecond"] = workload.rate ? Json(*workload.rate) : Json();
        report["requestsPerSecond"] = static_cast<double>(measured.latencies.count()) / measured.window.seconds();
        report["p50Seconds"] = seconds(measured.latencies.quantile(0.5));
        report["p99Seconds"] = seconds(measured.latencies.quantile(0.99));
    }
    if (workload.kind == Workload::Kind::Files) {
        report["fileBackend"] = nameOf(probeFileBackend(options.reactor).value().backend);
    }
    if (workload.kind == Workload::Kind::Duty) {
        for (std::size_t shard = 0; shard < measured.computed.size(); ++shard) {
            report["shards"][shard]["computed"] = measured.computed[shard];
        }
    }
    return report;
}

Json Experiment::runOnce() { return run(options_, workload_); }

Json Experiment::sweep() {
    RuntimeOptions neverSpinning = options_;
    neverSpinning.reactor.spinBeforeSleep = {};
    const bool spins = options_.reactor.spinBeforeSleep != Duration::zero();

    Json report = run(options_, workload_);
    Json steps = Json::array();
    for (const double share : {0.01, 0.1, 0.25, 0.5, 0.75, 0.9}) {
        Workload step = workload_;
        step.rate = std::max(std::round(share * report["requestsPerSecond"].get<double>()), 1.0);
        steps.push_back(run(options_, step));
        if (spins) steps.push_back(run(neverSpinning, step));
    }
    steps.push_back(report);
    if (spins) steps.push_back(run(neverSpinning, workload_));
    report["steps"] = std::move(steps);
    return report;
}

Json Experiment::recording(const Json& report) const {
    // The page draws a sweep against its load, and not against time.
    if (report.contains("steps")) {
        return {{"title", title_ + "; a sweep of loads"}, {"summary", report}, {"samples", Json::array()}};
    }
    Json samples = Json::array();
    for (const Utilization& window : *samples_) samples.push_back(Json::parse(toJson(window)));
    if (samples.empty()) samples.push_back(report);
    const std::string span = fmt::format("recorded over {:.1f} s", report["seconds"].get<double>());
    return {{"title", title_ + "; " + span}, {"summary", report}, {"samples", std::move(samples)}};
}

} // namespace pinwheel::cli
