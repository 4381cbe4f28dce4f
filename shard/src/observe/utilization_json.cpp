#include <pinwheel/shard/utilization.hpp>

#include "observe/json_text.hpp"

#include <nlohmann/json.hpp>

#include <span>

namespace pinwheel {
namespace {

using Json = nlohmann::ordered_json;

template <typename Record>
void addRows(Json& object, std::span<const detail::Statistic<Record>> table, const Record& record) {
    for (const detail::Statistic<Record>& row : table) {
        if (row.jsonKey != nullptr) object[row.jsonKey] = record.*row.field;
    }
}

double quantileInSeconds(const DelayHistogram& delays, double share) noexcept {
    return std::chrono::duration<double>{delays.quantile(share)}.count();
}

/// Adds the figures of `shards` together. `stats` is the sum of their reactors' figures, and `steal` their mean ratio.
void addFigures(Json& object, const ReactorStats& stats, double steal, std::span<const ShardUtilization> shards) {
    object["busy"] = stats.busyRatio();
    object["idle"] = stats.idleRatio();
    object["spin"] = stats.spinRatio();
    object["sleep"] = stats.sleepRatio();
    object["steal"] = steal;
    object["fibers"]["running"] = stats.fibersHistogram[FiberState::Running];
    object["fibers"]["runnable"] = stats.fibersHistogram[FiberState::Runnable];
    object["fibers"]["waiting"] = stats.fibersHistogram[FiberState::Waiting];

    ShardUtilization sum;
    for (const ShardUtilization& shard : shards) detail::addStatistics(detail::shardStatistics, sum, shard);
    addRows<ReactorStats>(object, detail::reactorStatistics, stats);
    addRows<ShardUtilization>(object, detail::shardStatistics, sum);
    object["loopLatency"] = stats.loopLatency.counts;
    object["fileLatencyP50Seconds"] = quantileInSeconds(stats.fileLatency, 0.5);
    object["fileLatencyP99Seconds"] = quantileInSeconds(stats.fileLatency, 0.99);
}

Json groupsAsJson(std::span<const SchedulingGroupStats> groups) {
    Json json = Json::array();
    for (const SchedulingGroupStats& group : groups) {
        json.push_back({{"name", group.name},
                        {"shares", group.shares},
                        {"busy", group.busyRatio()},
                        {"delayP99Seconds", quantileInSeconds(group.delay, 0.99)}});
    }
    return json;
}

Json activitiesAsJson(std::span<const ReactorStats::Activity> activities) {
    Json json = Json::array();
    for (const ReactorStats::Activity& activity : activities)
        json.push_back({{"name", activity.name}, {"busy", activity.busyRatio()}});
    return json;
}

Json routesAsJson(std::span<const Utilization::Route> routes) {
    Json json = Json::array();
    for (const Utilization::Route& route : routes) {
        Json responses = Json::object();
        for (const auto& [status, count] : route.responses) responses[std::to_string(status)] = count;
        json.push_back({{"name", route.name},
                        {"responses", std::move(responses)},
                        {"p50Seconds", quantileInSeconds(route.latency, 0.5)},
                        {"p99Seconds", quantileInSeconds(route.latency, 0.99)}});
    }
    return json;
}

/// A view that a user has put together may have no such lists.
template <typename T>
std::span<const T> listAt(const std::vector<std::vector<T>>& listsByShard, std::size_t place) noexcept {
    return place < listsByShard.size() ? listsByShard[place] : std::span<const T>{};
}

void addFiguresOfAll(Json& object, const Utilization& view) {
    addFigures(object, view.total, view.stealRatio(), view.shards);
    object["groups"] = groupsAsJson(view.groups());
    object["activities"] = activitiesAsJson(view.activities());
    object["routes"] = routesAsJson(view.routes());
}

/// Names come from the user. One that is not UTF-8 must spoil only itself.
std::string serialize(const Json& json) {
    constexpr int noIndent = -1;
    constexpr bool asciiOnly = false;
    return json.dump(noIndent, ' ', asciiOnly, Json::error_handler_t::replace);
}

Json orNull(std::optional<unsigned> number) { return number ? Json(*number) : Json(nullptr); }

} // namespace

std::string toJson(const Utilization& window) {
    Json json{{"seconds", window.seconds()}, {"shards", Json::array()}};
    for (std::size_t place = 0; place < window.shards.size(); ++place) {
        const ShardUtilization& shard = window.shards[place];
        Json entry{{"shard", shard.shard}, {"cpu", orNull(shard.cpu)}, {"node", orNull(shard.node)}};
        addFigures(entry, shard.stats, shard.stealRatio(), {&shard, 1});
        entry["groups"] = groupsAsJson(listAt(window.groupsByShard, place));
        entry["activities"] = activitiesAsJson(listAt(window.activitiesByShard, place));
        entry["routes"] = routesAsJson(listAt(window.routesByShard, place));
        json["shards"].push_back(std::move(entry));
    }
    addFiguresOfAll(json["total"], window);
    json["nodes"] = Json::array();
    for (const auto& [number, node] : window.byNode()) {
        Json entry{{"node", number}};
        addFiguresOfAll(entry, node);
        json["nodes"].push_back(std::move(entry));
    }
    json["busiestShard"] = window.busiestShard();
    json["imbalance"] = window.imbalance();
    return serialize(json);
}

std::string detail::quotedAsJson(const std::string& text) { return serialize(text); }

} // namespace pinwheel
