#include "model.hpp"

#include <gtest/gtest.h>

#include <random>

namespace pinwheel::cli::sweep {
namespace {

TEST(Step, MeetsTheLimitOnlyIfNearlyAllWasServedInTime) {
    const auto resultAfter = [](const std::function<void(Step&)>& change) {
        Step step = modelStep(1000, 2000);
        change(step);
        return wordFor(step.result(50ms));
    };
    EXPECT_EQ(resultAfter([](Step& step) { step.served = 980; }), "met");
    EXPECT_EQ(resultAfter([](Step& step) { step.errors = 1; }), "met");
    EXPECT_EQ(resultAfter([](Step& step) { step.served = 950; }), "behind");
    EXPECT_EQ(resultAfter([](Step& step) { step.errors = 2; }), "errors");
    EXPECT_EQ(resultAfter([](Step& step) { step.unsent = 2; }), "behind");
    EXPECT_EQ(resultAfter([](Step& step) { step.p99 = 51ms; }), "slow");
    EXPECT_EQ(resultAfter([](Step& step) { step.p99.reset(); }), "behind");
}

TEST(CapacitySearch, TakesNoBacklogThatEndsInAStepForCapacity) {
    const CapacitySearch search = searchToEnd([](unsigned rate) {
        Step step = modelStep(rate, 1000);
        if (rate == 800) step.served = 1100;
        return step;
    });
    EXPECT_EQ(search.capacity(), 1000);
}

TEST(CapacitySearch, FindsAnyCapacityWithinThreePercent) {
    for (const unsigned capacity : {1U, 3U, 24U, 25U, 130U, 980U, 47'000U, 5'000'000U}) {
        const CapacitySearch search = searchToEnd([&](unsigned rate) { return modelStep(rate, capacity); });
        EXPECT_LE(search.capacity(), capacity);
        EXPECT_GE(search.capacity(), 0.97 * capacity);
    }
}

TEST(CapacitySearch, IsNotMisledByOneStallInAnyStep) {
    for (unsigned stalledRun = 1; stalledRun <= 14; ++stalledRun) {
        unsigned runs = 0;
        const CapacitySearch search = searchToEnd([&](unsigned rate) {
            Step step = modelStep(rate, 980);
            ++runs;
            if (runs == stalledRun) step.p99 = 200ms;
            return step;
        });
        EXPECT_GE(search.capacity(), 950) << stalledRun;
        EXPECT_LE(runs, 18U) << stalledRun;
    }
}

TEST(CapacitySearch, NeverOffersMoreThanTheMaxRate) {
    for (const unsigned maxRate : {1U, 10U, 333U}) {
        SearchOptions options = usualSearch;
        options.maxRate = maxRate;
        const CapacitySearch search = searchToEnd([](unsigned rate) { return modelStep(rate, 1000); }, options);
        EXPECT_EQ(search.steps().rbegin()->first, maxRate);
    }
}

TEST(CapacitySearch, StartsLowOnASlowServer) {
    SearchOptions options = usualSearch;
    options.firstLatency = 250ms;
    EXPECT_EQ(CapacitySearch{options}.nextRate(), 2U);
}

TEST(CapacitySearch, EndsWhateverTheOutcomes) {
    for (unsigned seed = 0; seed < 200; ++seed) {
        std::mt19937 random{seed};
        unsigned runs = 0;
        const CapacitySearch search = searchToEnd([&](unsigned rate) {
            ++runs;
            Step step = modelStep(rate, 100'000'000);
            if (random() % 2 == 0) step.p99 = 1s;
            return step;
        });
        EXPECT_LE(runs, CapacitySearch::mostRuns);
        if (search.best() == nullptr || search.lowestMiss() == nullptr) continue;
        EXPECT_LT(search.best()->offeredPerSecond, search.lowestMiss()->offeredPerSecond);
    }
}

} // namespace
} // namespace pinwheel::cli::sweep
