// A runtime's options, and where they put its shards.

#include <pinwheel/shard.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Placement, RuntimeOptionsInOrder) {
    const auto configure = [](unsigned, Config&) {};
    const RuntimeOptions options{"1", 2U,        false, {.maxFibers = 3},  NumaPolicy::Spread, true, "4",
                                 "5", configure, 6U,    {.threshold = 7ns}};
    EXPECT_TRUE(options.cpus == "1");
    EXPECT_TRUE(options.shards == 2U);
    EXPECT_FALSE(options.pin);
    EXPECT_TRUE(options.reactor.maxFibers == 3);
    EXPECT_TRUE(options.numa == NumaPolicy::Spread);
    EXPECT_TRUE(options.physicalCoresOnly);
    EXPECT_TRUE(options.keepFree == "4");
    EXPECT_TRUE(options.helperCpus == "5");
    EXPECT_TRUE(options.configureShard);
    EXPECT_TRUE(options.ringCapacity == 6U);
    EXPECT_TRUE(options.stalls.threshold == 7ns);
    EXPECT_TRUE(withEnvironment(options).shards == 2U);
}

TEST(Placement, CpuInOrder) {
    const Cpu cpu{1, 2, 3, 4, 5, false, true};
    EXPECT_TRUE(cpu.id == 1);
    EXPECT_TRUE(cpu.core == 2);
    EXPECT_TRUE(cpu.node == 3);
    EXPECT_TRUE(cpu.package == 4);
    EXPECT_TRUE(cpu.speed == 5);
    EXPECT_FALSE(cpu.allowed);
    EXPECT_TRUE(cpu.isolated);
}

TEST(Placement, TopologyInOrder) {
    const Topology topology{{Cpu{.id = 1}}, 2.5};
    EXPECT_TRUE(topology.cpus.at(0).id == 1);
    EXPECT_TRUE(topology.quota == 2.5);
    EXPECT_FALSE(Topology::detect().cpus.empty());
}

TEST(Placement, PlanInOrder) {
    const Plan plan{{Cpu{.id = 1}}, {2}, {3}, "why"};
    EXPECT_TRUE(plan.shards.at(0).value().id == 1);
    EXPECT_TRUE(plan.sharedCpus == std::vector{2U});
    EXPECT_TRUE(plan.helperCpus == std::vector{3U});
    EXPECT_TRUE(plan.reason == "why");
}

TEST(Placement, Plans) {
    const Topology machine = Topology::synthetic("pack:2 numa:1 core:2 pu:2");
    const Plan compact = planPlacement(machine, {.shards = 2, .numa = NumaPolicy::Compact});
    const Plan spread = planPlacement(machine, {.shards = 2, .numa = NumaPolicy::Spread});
    EXPECT_TRUE(compact.shards.at(1).value().node == 0);
    EXPECT_TRUE(spread.shards.at(1).value().node == 1);
}

// The header promises the same shard in every release.
static_assert(shardOf(1, 4096) == 3466);
static_assert(shardOf(0x0123456789abcdef, 1000) == 449);
