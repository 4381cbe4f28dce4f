#include "shard_loads.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace pinwheel::cli::sweep {
namespace {

/// Empty for a server that is too old to have the key.
Json listAt(const Json& shard, const char* key) { return shard.value(key, Json::array()); }

double busyOf(const Json& figures) { return figures.at("busy").get<double>(); }

double backgroundPartOf(const Json& group, const Json& shardAtRest) {
    if (group.at("name") == "main") return 0;
    for (const Json& earlier : listAt(shardAtRest, "groups")) {
        if (earlier.at("name") == group.at("name")) return std::min(busyOf(earlier), busyOf(group));
    }
    return 0;
}

double competingShares(const Json& groups) {
    constexpr double negligible = 0.01;
    double shares = 0;
    for (const Json& group : groups) {
        if (group.at("name") == "main" || busyOf(group) > negligible) shares += group.at("shares").get<double>();
    }
    return shares;
}

double loadOf(const Json& shard, const Json& shardAtRest) {
    const Json groups = listAt(shard, "groups");
    const double allShares = competingShares(groups);
    double used = busyOf(shard);
    double available = 1;
    for (const Json& group : groups) {
        const double background = backgroundPartOf(group, shardAtRest);
        const double entitlement = group.at("shares").get<double>() / allShares;
        used -= background;
        available -= std::min(background, entitlement);
    }
    return available > 0 ? std::clamp(used / available, 0.0, 1.0) : 1;
}

/// The largest activity, leaving out any that was as busy with no requests.
std::string topActivityOf(const Json& shard, const Json& shardAtRest) {
    const Json activitiesAtRest = listAt(shardAtRest, "activities");
    for (const Json& activity : listAt(shard, "activities")) {
        const bool isBackground = std::ranges::any_of(activitiesAtRest, [&](const Json& earlier) {
            return earlier.at("name") == activity.at("name") && 2 * busyOf(earlier) >= busyOf(activity);
        });
        if (!isBackground) return activity.at("name").get<std::string>();
    }
    return "";
}

} // namespace

std::vector<ShardLoad> shardLoads(const Json& window, const Json& atRest) {
    std::vector<ShardLoad> loads;
    for (const Json& shard : window.at("shards")) {
        const Json& shardAtRest = atRest.at("shards").at(loads.size());
        loads.push_back({.shard = shard.at("shard").get<unsigned>(),
                         .load = loadOf(shard, shardAtRest),
                         .steal = shard.at("steal").get<double>(),
                         .topActivity = topActivityOf(shard, shardAtRest)});
    }
    return loads;
}

} // namespace pinwheel::cli::sweep
