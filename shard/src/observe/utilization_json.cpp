#include <pinwheel/shard/utilization.hpp>

#include <nlohmann/json.hpp>

#include <span>

namespace pinwheel {
namespace {

using Json = nlohmann::ordered_json;

void addFigures(Json& object, const ReactorStats& stats, double steal, std::span<const ShardUtilization> shards) {
    object["busy"] = stats.busyRatio();
    object["idle"] = stats.idleRatio();
    object["spin"] = stats.spinRatio();
    object["sleep"] = stats.sleepRatio();
    object["steal"] = steal;

    const auto sum = [&](std::uint64_t ShardUtilization::* field) {
        std::uint64_t total = 0;
        for (const ShardUtilization& shard : shards) total += shard.*field;
        return total;
    };
    object["fibers"]["running"] = stats.fibersHistogram[FiberState::Running];
    object["fibers"]["runnable"] = stats.fibersHistogram[FiberState::Runnable];
    object["fibers"]["waiting"] = stats.fibersHistogram[FiberState::Waiting];
    object["runQueue"] = stats.runQueueLength;
    object["connections"] = sum(&ShardUtilization::connections);
    object["switches"] = stats.numContextSwitches;
    object["ticks"] = stats.numTicks;
    object["wakeups"] = stats.numWakeups;
    object["messagesIn"] = sum(&ShardUtilization::messagesIn);
    object["messagesOut"] = sum(&ShardUtilization::messagesOut);
    object["loopLatency"] = stats.loopLatency.counts;
}

Json orNull(std::optional<unsigned> number) { return number ? Json(*number) : Json(nullptr); }

} // namespace

std::string toJson(const Utilization& window) {
    Json json{{"seconds", window.seconds()}, {"shards", Json::array()}};
    for (const ShardUtilization& shard : window.shards) {
        Json entry{{"shard", shard.shard}, {"cpu", orNull(shard.cpu)}, {"node", orNull(shard.node)}};
        addFigures(entry, shard.stats, shard.stealRatio(), {&shard, 1});
        json["shards"].push_back(std::move(entry));
    }
    addFigures(json["total"], window.total, window.stealRatio(), window.shards);
    json["nodes"] = Json::array();
    for (const auto& [number, node] : window.byNode()) {
        Json entry{{"node", number}};
        addFigures(entry, node.total, node.stealRatio(), node.shards);
        json["nodes"].push_back(std::move(entry));
    }
    json["busiestShard"] = window.busiestShard();
    json["imbalance"] = window.imbalance();
    return json.dump();
}

} // namespace pinwheel
