#include "sweep/placement.hpp"

#include <pinwheel/shard/placement.hpp>

#include <gmock/gmock.h>

namespace pinwheel::cli::sweep {
namespace {

using testing::ElementsAre;

Topology fourCpus() { return Topology::synthetic("pack:1 core:4 pu:1"); }

std::vector<unsigned> pinnedCpusOf(const RuntimeOptions& options) {
    std::vector<unsigned> cpus;
    for (const std::optional<Cpu>& cpu : planPlacement(fourCpus(), options).shards) {
        if (cpu) cpus.push_back(cpu->id);
    }
    return cpus;
}

bool spins(const RuntimeOptions& options) { return options.reactor.spinBeforeSleep > Duration::zero(); }

TEST(GeneratorPlacement, TakesTheCpusThatTheServerLeaves) {
    const RuntimeOptions options = placeGenerator({}, fourCpus(), {0U, 2U}, 128);
    EXPECT_THAT(pinnedCpusOf(options), ElementsAre(1, 3));
    EXPECT_TRUE(spins(options));
    EXPECT_THAT(pinnedCpusOf(placeGenerator({.keepFree = "1"}, fourCpus(), {0U, 2U}, 128)), ElementsAre(3));
}

TEST(GeneratorPlacement, TakesAllForAServerElsewhere) {
    EXPECT_THAT(pinnedCpusOf(placeGenerator({}, fourCpus(), {}, 128)), ElementsAre(0, 1, 2, 3));
}

TEST(GeneratorPlacement, NeitherPinsNorSpinsIfNoCpuIsFree) {
    for (const ServerCpus& server : {ServerCpus{0U, 1U, 2U, 3U}, ServerCpus{std::nullopt}}) {
        const RuntimeOptions options = placeGenerator({}, fourCpus(), server, 128);
        EXPECT_FALSE(options.pin);
        EXPECT_FALSE(spins(options));
        EXPECT_EQ(options.shards, 2U);
    }
}

TEST(GeneratorPlacement, KeepsToTheCpusThatAreGiven) {
    const RuntimeOptions options = placeGenerator({.cpus = "0,1"}, fourCpus(), {0U}, 128);
    EXPECT_THAT(pinnedCpusOf(options), ElementsAre(0, 1));
    EXPECT_FALSE(spins(options));
}

TEST(GeneratorPlacement, GivesEachShardAConnection) {
    EXPECT_THAT(pinnedCpusOf(placeGenerator({}, fourCpus(), {0U}, 2)), ElementsAre(1, 2));
    EXPECT_THROW((void)placeGenerator({.shards = 3}, fourCpus(), {}, 2), std::invalid_argument);
}

} // namespace
} // namespace pinwheel::cli::sweep
