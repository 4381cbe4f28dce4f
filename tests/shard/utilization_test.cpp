#include <support/shards.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <numeric>

namespace pinwheel::test {
namespace {

TEST(Steal, ShowsASecondProcessOnTheShardsCore) {
    Runtime runtime{{.shards = 1, .stalls = {.threshold = {}}}};
    // A child inherits the CPU of the shard that starts it.
    const pid_t hog = runtime.run([] {
        const pid_t child = fork();
        if (child == 0) {
            for (const std::time_t end = std::time(nullptr) + 60; std::time(nullptr) < end;) {
            }
            _exit(0);
        }
        return child;
    });
    ASSERT_GT(hog, 0);
    const Utilization before = runtime.utilization();
    runtime.run([] { computeFor(500ms); });
    const Utilization window = runtime.utilization() - before;
    kill(hog, SIGKILL);
    waitpid(hog, nullptr, 0);
    EXPECT_GT(window.shards[0].stealRatio(), 0.3);
}

TEST(Utilization, CountsMessagesQueuesAndTurns) {
    Runtime runtime{unpinned(2)};
    runtime.run([&] {
        const Utilization before = runtime.utilization();
        for (int i = 0; i < 10; ++i) submitTo(1, [] { computeFor(300us); });
        EXPECT_TRUE(postTo(1, [] {}));
        oneshot([] {});
        const Fiber<void> queued = spawn([] {});
        EXPECT_EQ(runtime.utilization().shards[0].stats.runQueueLength, 2U);
        submitTo(1, [] { sleepFor(1ms); });

        const Utilization window = runtime.utilization() - before;
        EXPECT_THAT(
            (std::array{window.shards[0].messagesOut, window.shards[1].messagesIn, window.shards[0].messagesIn}),
            ElementsAre(12, 12, 11));
        EXPECT_EQ(window.shards[0].stats.runQueueLength, 0U);
        const ReactorStats& there = window.shards[1].stats;
        static_assert(LoopLatency::bound(4) == 256us);
        EXPECT_GE(std::reduce(there.loopLatency.counts.begin() + 5, there.loopLatency.counts.end()), 10U);
        EXPECT_GE(there.seconds(there.loopLatency.sumCycles), 0.0029);
    });
}

TEST(Utilization, SumsEachNodeAndFindsTheBusiestShard) {
    Utilization view;
    for (const Cycles busy : {10U, 30U, 80U, 0U}) {
        const auto number = static_cast<unsigned>(view.shards.size());
        const ReactorStats stats =
            ReactorStats{} + ReactorStats{.busyCycles = busy, .sleepCycles = 100 - busy, .cyclesPerSecond = 100};
        view.shards.push_back({.shard = number, .stats = stats, .node = number / 2 * 3});
        view.total = view.total + stats;
    }
    EXPECT_EQ(view.busiestShard(), 2U);
    EXPECT_DOUBLE_EQ(view.imbalance(), 0.5);
    EXPECT_DOUBLE_EQ(view.byNode().at(0).total.busyRatio(), 0.2);
    EXPECT_DOUBLE_EQ(view.byNode().at(3).total.busyRatio(), 0.4);
}

TEST(Metrics, RefuseWhatWouldSpoilThePage) {
    const Runtime runtime{unpinned(1)};
    const GaugeMetric taken{runtime, "depth", "", {{"queue", "a"}}};
    const GaugeMetric sibling{runtime, "depth", "", {{"queue", "b"}}};
    EXPECT_THAT(messageOf([&] { GaugeMetric{runtime, "depth", "", {{"queue", "a"}}}; }), HasSubstr("there already"));
    EXPECT_THAT(messageOf([&] { HistogramMetric{runtime, "depth", "", {1}}; }), HasSubstr("there already"));
    EXPECT_THAT(messageOf([&] { CounterMetric{runtime, "hits", ""}; }), HasSubstr("_total"));
    EXPECT_THAT(messageOf([&] { GaugeMetric{runtime, "a b", ""}; }), HasSubstr("\"a b\""));
    EXPECT_THAT(messageOf([&] { GaugeMetric{runtime, "a", "", {{"shard", "1"}}}; }), HasSubstr("\"shard\""));
    EXPECT_THAT(messageOf([&] { HistogramMetric{runtime, "a", "", {2, 1}}; }), HasSubstr("rising"));
}

} // namespace
} // namespace pinwheel::test
