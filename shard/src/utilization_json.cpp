#include <pinwheel/shard/utilization.hpp>

#include <nlohmann/json.hpp>

namespace pinwheel {
namespace {

using Json = nlohmann::ordered_json;

void addRatios(Json& object, const ReactorStats& stats, double steal) {
    object["busy"] = stats.busyRatio();
    object["idle"] = stats.idleRatio();
    object["spin"] = stats.spinRatio();
    object["sleep"] = stats.sleepRatio();
    object["steal"] = steal;
}

Json orNull(std::optional<unsigned> number) { return number ? Json(*number) : Json(nullptr); }

} // namespace

std::string toJson(const Utilization& window) {
    Json json{{"seconds", window.seconds()}, {"shards", Json::array()}};
    for (const ShardUtilization& shard : window.shards) {
        Json entry{{"shard", shard.shard}, {"cpu", orNull(shard.cpu)}};
        addRatios(entry, shard.stats, shard.stealRatio());
        json["shards"].push_back(std::move(entry));
    }
    addRatios(json["total"], window.total, window.stealRatio());
    return json.dump();
}

} // namespace pinwheel
