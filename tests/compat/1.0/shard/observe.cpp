// Utilization and stalls.

#include <pinwheel/shard.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Observe, UtilizationInOrder) {
    const ReactorStats stats{.totalCycles = 4, .busyCycles = 1, .idleCycles = 3, .cyclesPerSecond = 1};
    const ShardUtilization shard{1, 2U, stats, 2s, 3U, 4, 5, 6};
    EXPECT_TRUE(shard.shard == 1);
    EXPECT_TRUE(shard.cpu == 2U);
    EXPECT_TRUE(shard.stats.totalCycles == 4);
    EXPECT_TRUE(shard.steal == 2s);
    EXPECT_TRUE(shard.node == 3U);
    EXPECT_TRUE(shard.messagesIn == 4);
    EXPECT_TRUE(shard.messagesOut == 5);
    EXPECT_TRUE(shard.connections == 6);
    EXPECT_TRUE(shard.stealRatio() == 0.5);

    const Utilization view{{shard}, stats};
    EXPECT_TRUE(view.shards.size() == 1);
    EXPECT_TRUE(view.total.totalCycles == 4);
    EXPECT_TRUE(view.seconds() == 4);
    EXPECT_TRUE(view.stealRatio() == 0.5);
    EXPECT_TRUE(view.imbalance() == 0);
    const std::map<unsigned, Utilization> nodes = view.byNode();
    EXPECT_TRUE(nodes.contains(3));
}

TEST(Observe, Windows) {
    const Runtime runtime{{.shards = 2, .pin = false}};
    const Utilization earlier = runtime.utilization();
    const Utilization window = runtime.utilization() - earlier;
    EXPECT_TRUE(window.busiestShard() < 2);
    EXPECT_TRUE(toJson(window).contains("\"busiestShard\""));
}

TEST(Observe, StallInOrder) {
    const Stall stall{1, "culprit", 2ns, true, 3, {"frame"}};
    EXPECT_TRUE(stall.shard == 1);
    EXPECT_TRUE(stall.culprit == "culprit");
    EXPECT_TRUE(stall.length == 2ns);
    EXPECT_TRUE(stall.blocked);
    EXPECT_TRUE(stall.skipped == 3);
    EXPECT_TRUE(stall.backtrace.at(0) == "frame");
}

TEST(Observe, StallOptionsInOrder) {
    const StallOptions options{1ns, 2ns, 3, [](const Stall&) {}};
    EXPECT_TRUE(options.threshold == 1ns);
    EXPECT_TRUE(options.reportInterval == 2ns);
    EXPECT_TRUE(options.backtraceSignal == 3);
    EXPECT_TRUE(options.onStall);
}

static_assert(std::copyable<Utilization> && std::copyable<Stall>);
static_assert(std::copyable<CounterMetric> && std::copyable<GaugeMetric> && std::copyable<HistogramMetric>);
