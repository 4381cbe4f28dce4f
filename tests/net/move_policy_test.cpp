#include <server/balancing/cost_meter.hpp>
#include <server/balancing/move_policy.hpp>
#include <support/support.hpp>

#include <algorithm>
#include <numeric>
#include <random>

namespace pinwheel::test {
namespace {

using detail::MovePolicy;

/// Shards and their connections, with no threads. A connection is the load that it asks for.
class ModelServer {
public:
    explicit ModelServer(unsigned count, unsigned shardsOnANode = 256)
        : shards(count), policy_{nodesOf(count, shardsOnANode)} {}

    /// In each window every connection asks once. Gives the number of moves.
    int run(int windows) {
        int moves = 0;
        for (int window = 0; window < windows; ++window) {
            std::vector<double> loads;
            for (unsigned shard = 0; shard < shards.size(); ++shard) loads.push_back(std::min(demand(shard), 1.0));
            policy_.record(loads);

            std::vector<std::vector<double>> next(shards.size());
            for (unsigned shard = 0; shard < shards.size(); ++shard) moves += placeConnections(shard, next);
            shards = std::move(next);
        }
        return moves;
    }

    [[nodiscard]] double demand(unsigned shard) const {
        return std::accumulate(shards[shard].begin(), shards[shard].end(), 0.0);
    }
    [[nodiscard]] double highestDemand() const {
        double highest = 0;
        for (unsigned shard = 0; shard < shards.size(); ++shard) highest = std::max(highest, demand(shard));
        return highest;
    }

    std::vector<std::vector<double>> shards;

private:
    static std::vector<unsigned> nodesOf(unsigned count, unsigned shardsOnANode) {
        std::vector<unsigned> nodes(count);
        for (unsigned shard = 0; shard < count; ++shard) nodes[shard] = shard / shardsOnANode;
        return nodes;
    }

    int placeConnections(unsigned shard, std::vector<std::vector<double>>& next) {
        int moves = 0;
        const double all = demand(shard);
        double largest = policy_.largestShareToMove(shard);
        for (const double connection : shards[shard]) {
            std::optional<unsigned> destination;
            if (connection / all <= largest) destination = policy_.planMove(shard, connection / all);
            next[destination.value_or(shard)].push_back(connection);
            if (!destination) continue;
            ++moves;
            largest = policy_.largestShareToMove(shard);
        }
        return moves;
    }

    MovePolicy policy_;
};

constexpr std::array shardCounts{2U, 3U, 16U, 64U, 256U};

TEST(MovePolicy, RelievesOneHotShardAndThenStops) {
    for (const unsigned count : shardCounts) {
        ModelServer server{count};
        server.shards[0].assign(24, 1.3 / 24);
        EXPECT_EQ(server.run(2), 0) << "a short peak moves nothing";
        EXPECT_LE(server.run(10), 18) << count;
        EXPECT_LT(server.highestDemand(), 0.8) << count;
        EXPECT_EQ(server.run(10), 0) << count;
    }
}

TEST(MovePolicy, LeavesEvenLoadLightLoadAndOneHeavyConnection) {
    for (const unsigned count : shardCounts) {
        ModelServer even{count};
        for (unsigned shard = 0; shard < count; ++shard) even.shards[shard].assign(8 + shard % 3, 0.1);
        EXPECT_EQ(even.run(5), 0);

        ModelServer light{count};
        light.shards[0].assign(60, 0.01);
        EXPECT_EQ(light.run(5), 0);

        ModelServer heavy{count};
        heavy.shards[1] = {1.0};
        EXPECT_EQ(heavy.run(5), 0);
        heavy.shards[1] = {0.6, 0.6};
        EXPECT_EQ(heavy.run(10), 1);
    }
}

TEST(MovePolicy, HotShardsDoNotAllUnloadOntoOneIdleShard) {
    for (const unsigned count : shardCounts) {
        ModelServer server{count};
        for (unsigned shard = 1; shard < count; ++shard) server.shards[shard].assign(19, 0.05);
        EXPECT_LE(server.run(12), 19) << count;
        EXPECT_THAT(server.demand(0), testing::AllOf(testing::Gt(0.4), testing::Lt(0.96))) << count;
    }
}

TEST(MovePolicy, PrefersTheSameNodeButGoesBeyondAFullOne) {
    ModelServer server{4, 2};
    server.shards[2].assign(10, 0.1);
    server.shards[3].assign(3, 0.1);
    server.run(3);
    EXPECT_THAT(server.demand(3), testing::Gt(0.55));

    ModelServer full{4, 2};
    full.shards[2].assign(10, 0.1);
    full.shards[3].assign(10, 0.1);
    full.run(10);
    EXPECT_LT(full.highestDemand(), 0.7);
}

TEST(MovePolicy, SettlesFromAnyStart) {
    std::minstd_rand
        random; // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp): the same cases each time
    for (const unsigned count : shardCounts) {
        ModelServer server{count};
        for (unsigned connection = 0; connection < 10 * count; ++connection) {
            const double load = std::uniform_real_distribution{0.0, 0.1}(random);
            server.shards[random() % ((count + 3) / 4)].push_back(load);
        }
        EXPECT_LT(server.run(30), 15 * count) << count;
        EXPECT_LT(server.highestDemand(), 0.85) << count;
        EXPECT_EQ(server.run(5), 0) << count;
    }
}

/// In each window, one connection takes 60% of the shard's work and one that waits 20%. Ten light ones take next to
/// none.
struct CostMeter : testing::Test {
    using Cost = std::shared_ptr<detail::ConnectionCost>;

    static Cost makeCost() { return std::make_shared<detail::ConnectionCost>(); }

    void passWindows(int count, const Cost& heavy) {
        for (int window = 0; window < count; ++window) {
            meter.passWindows(1);
            meter.beginRead(waiting, busy);
            meter.beginRead(heavy, busy += 10ms);
            meter.endWrite(*heavy, busy += 60ms);
            meter.endWrite(*waiting, busy += 10ms);
            busy += 20ms; // the shard's other work
            for (const Cost& each : light) {
                meter.beginRead(each, busy);
                meter.endWrite(*each, busy += 1us);
            }
        }
    }

    detail::CostMeter meter;
    Duration busy{};
    const Cost waiting = makeCost();
    const std::array<Cost, 10> light = [] {
        std::array<Cost, 10> costs;
        std::ranges::generate(costs, makeCost);
        return costs;
    }();
};

TEST_F(CostMeter, ChargesTheWorkBetweenAReadAndAWriteAndAtLeastTheMean) {
    const Cost heavy = makeCost();
    passWindows(3, heavy);
    EXPECT_EQ(meter.shareOf(*heavy), std::nullopt);
    passWindows(20, heavy);
    EXPECT_NEAR(meter.shareOf(*heavy).value(), 0.6, 0.01);
    EXPECT_NEAR(meter.shareOf(*waiting).value(), 0.2, 0.01);
    EXPECT_NEAR(meter.shareOf(*light[0]).value(), 0.8 / 12, 0.001);
}

TEST_F(CostMeter, TakesNoNewcomerForLightAndForgetsOldWork) {
    const Cost former = makeCost();
    const Cost newcomer = makeCost();
    passWindows(20, former);
    passWindows(4, newcomer);
    EXPECT_NEAR(meter.shareOf(*newcomer).value(), 0.6, 0.02);
    passWindows(20, newcomer);
    EXPECT_LT(meter.shareOf(*former).value(), 0.1);
}

} // namespace
} // namespace pinwheel::test
