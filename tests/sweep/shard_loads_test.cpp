#include "sweep/shard_loads.hpp"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace pinwheel::cli::sweep {
namespace {

Json windowWith(double mainBusy, double otherBusy, unsigned otherShares) {
    const Json groups = Json::array({{{"name", "main"}, {"shares", 100}, {"busy", mainBusy}},
                                     {{"name", "other"}, {"shares", otherShares}, {"busy", otherBusy}}});
    const Json shard{{"shard", 0}, {"busy", mainBusy + otherBusy}, {"steal", 0}, {"groups", groups}};
    return {{"shards", Json::array({shard})}};
}

double onlyLoadIn(const Json& window, const Json& atRest) { return shardLoads(window, atRest).at(0).load; }

TEST(ShardLoads, BackgroundWorkIsNoLoadWhateverItsShares) {
    EXPECT_NEAR(onlyLoadIn(windowWith(0.05, 0.95, 25), windowWith(0, 1, 25)), 0.0625, 1e-9);
    EXPECT_NEAR(onlyLoadIn(windowWith(0.01, 0.99, 900), windowWith(0, 1, 900)), 0.1, 1e-9);
}

TEST(ShardLoads, AShardIsFullOnceBackgroundWorkIsDownToItsShares) {
    EXPECT_NEAR(onlyLoadIn(windowWith(0.8, 0.2, 25), windowWith(0, 1, 25)), 1, 1e-9);
}

TEST(ShardLoads, AGroupThatServesTheRequestsIsLoad) {
    EXPECT_NEAR(onlyLoadIn(windowWith(0.05, 0.9, 25), windowWith(0, 0, 25)), 0.95, 1e-9);
}

TEST(ShardLoads, TheTopActivityIsOneThatTheLoadCaused) {
    Json atRest = windowWith(0, 1, 25);
    atRest["shards"][0]["activities"] = Json::parse(R"([{"name": "compaction", "busy": 1}])");
    Json window = windowWith(0.3, 0.7, 25);
    window["shards"][0]["activities"] =
        Json::parse(R"([{"name": "compaction", "busy": 0.7}, {"name": "GET /", "busy": 0.3}])");
    EXPECT_EQ(shardLoads(window, atRest).at(0).topActivity, "GET /");
}

} // namespace
} // namespace pinwheel::cli::sweep
