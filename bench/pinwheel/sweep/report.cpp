#include "report.hpp"

#include "../activity_table.hpp"
#include "../csv.hpp"

#include <pinwheel/core/detail/diag/printable.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace pinwheel::cli::sweep {
namespace {

Json secondsOrNull(const std::optional<Duration>& duration) {
    return duration ? Json(Seconds{*duration}.count()) : Json();
}

Json stepAsJson(const Step& step, const Json& window, Duration p99Limit) {
    Json json = window;
    json["offeredPerSecond"] = step.offeredPerSecond;
    json["requestsPerSecond"] = step.servedPerSecond();
    json["p50Seconds"] = secondsOrNull(step.p50);
    json["p99Seconds"] = secondsOrNull(step.p99);
    json["errors"] = step.errors;
    json["unsent"] = step.unsent;
    json["meetsLimit"] = step.meets(p99Limit);
    json["result"] = wordFor(step.result(p99Limit));
    for (std::size_t index = 0; index < step.shards.size(); ++index)
        json["shards"][index]["load"] = step.shards[index].load;
    json["generator"] = {{"load", step.generator.load},
                         {"latenessP99Seconds", Seconds{step.generator.latenessP99}.count()},
                         {"connectionUse", step.generator.connectionUse}};
    return json;
}

std::string millisecondsCell(const Json& seconds) {
    return seconds.is_null() ? "-" : fmt::format("{:.2f}", 1e3 * seconds.get<double>());
}

/// Further lines are indented by `indent`.
std::string busyOfEachShard(const Json& step, std::size_t indent) {
    constexpr std::size_t shardsOnALine = 8;
    std::string cells;
    std::size_t count = 0;
    for (const Json& shard : step.at("shards")) {
        if (count > 0 && count % shardsOnALine == 0) cells += '\n' + std::string(indent, ' ');
        cells += fmt::format("{:4.0f}%", 100 * shard.at("busy").get<double>());
        ++count;
    }
    return cells;
}

std::string stepRow(const Json& step) {
    const std::string figures =
        fmt::format("{:9} {:9.0f} {:>8} {:>8} {:7} {:7}  {:6} {:5.1f}% ", step.at("offeredPerSecond").get<unsigned>(),
                    step.at("requestsPerSecond").get<double>(), millisecondsCell(step.at("p50Seconds")),
                    millisecondsCell(step.at("p99Seconds")), step.at("errors").get<std::uint64_t>(),
                    step.at("unsent").get<std::uint64_t>(), step.at("result").get<std::string>(),
                    100 * step.at("total").at("busy").get<double>());
    return figures + busyOfEachShard(step, figures.size()) + '\n';
}

/// The step that gave the capacity, or else the lightest.
const Json& stepToShowInFull(const Json& report) {
    const Json& index = report.at("capacityStep");
    return report.at("steps").at(index.is_null() ? 0 : index.get<std::size_t>());
}

} // namespace

Json makeReport(const Target& target, const Circumstances& circumstances, const CapacitySearch& search,
                const std::map<unsigned, Json>& windows) {
    const Duration p99Limit = search.options().p99Limit;
    Json steps = Json::array();
    Json capacityStep;
    for (const auto& [rate, step] : search.steps()) {
        if (&step == search.best()) capacityStep = steps.size();
        steps.push_back(stepAsJson(step, windows.at(rate), p99Limit));
    }

    const Verdict verdict = judge(search, circumstances);
    return {{"url", target.url},
            {"method", target.method},
            {"connections", circumstances.connections},
            {"p99LimitSeconds", Seconds{p99Limit}.count()},
            {"capacityPerSecond", search.capacity()},
            {"capacityStep", capacityStep},
            {"serverMayDoMore", serverMayDoMore(verdict.limit)},
            {"limitedBy", wordFor(verdict.limit)},
            {"verdict", verdict.text},
            {"steps", std::move(steps)}};
}

std::string reportAsTable(const Json& report, Colours colours) {
    std::string text = "offered/s  served/s   p50 ms   p99 ms  errors  unsent  result   busy  each shard\n";
    for (const Json& step : report.at("steps")) text += stepRow(step);

    Json step = stepToShowInFull(report);
    // What a shard was running in the window's last moment says nothing about the step.
    for (Json& shard : step.at("shards")) shard.erase("running");
    text += fmt::format("\nThe server at {} a second:\n\n", step.at("offeredPerSecond").get<unsigned>());
    text += utilizationTable(step, colours);
    text += groupTable(step, GroupRows::TotalOnly);
    constexpr std::size_t activitiesShown = 5;
    text += activityTable(step, activitiesShown);
    return text + '\n' + detail::printable(report.at("verdict").get<std::string>()) + '\n';
}

std::string reportAsCsv(const Json& report) {
    const auto ratioCells = [](const Json& figures) {
        return csvCells(figures, {"busy", "idle", "spin", "sleep", "steal"});
    };
    std::string csv = "offeredPerSecond,requestsPerSecond,p50Seconds,p99Seconds,errors,unsent,meetsLimit,"
                      "busy,idle,spin,sleep,steal";
    for (const Json& shard : report.at("steps").front().at("shards")) {
        csv += fmt::format(",shard{0}Busy,shard{0}Idle,shard{0}Spin,shard{0}Sleep,shard{0}Steal",
                           shard.at("shard").get<unsigned>());
    }
    csv += '\n';

    for (const Json& step : report.at("steps")) {
        csv += step.at("offeredPerSecond").dump();
        csv += csvCells(step, {"requestsPerSecond", "p50Seconds", "p99Seconds", "errors", "unsent", "meetsLimit"});
        csv += ratioCells(step.at("total"));
        for (const Json& shard : step.at("shards")) csv += ratioCells(shard);
        csv += '\n';
    }
    return csv;
}

} // namespace pinwheel::cli::sweep
