#include "model.hpp"
#include "sweep/verdict.hpp"

#include <gmock/gmock.h>

namespace pinwheel::cli::sweep {
namespace {

using testing::HasSubstr;

/// The verdict on a server that has ample room at any rate, if `spoil` changes each step above 1,000 a second.
Verdict verdictWhen(const std::function<void(Step&)>& spoil) {
    const auto measure = [&](unsigned rate) {
        Step step = modelStep(rate, 100'000);
        if (rate <= 1000) return step;
        step.p99 = 100ms;
        spoil(step);
        return step;
    };
    return judge(searchToEnd(measure), {.connections = 8});
}

TEST(Verdict, NamesAHotShardAndItsActivity) {
    const Verdict verdict = verdictWhen([](Step& step) {
        step.shards = {{.shard = 0, .load = 0.2}, {.shard = 1, .load = 0.99, .topActivity = "GET /burn"}};
    });
    EXPECT_EQ(wordFor(verdict.limit), "hotShard");
    EXPECT_THAT(verdict.text, HasSubstr("shard 1 is 99%, mostly with \"GET /burn\""));
}

TEST(Verdict, BlamesAllShardsIfTheyAreFullEvenWithErrors) {
    const Verdict verdict = verdictWhen([](Step& step) {
        step.shards = {{.shard = 0, .load = 0.92}, {.shard = 1, .load = 0.99, .steal = 0.3}};
        step.errors = 100;
    });
    EXPECT_EQ(wordFor(verdict.limit), "allShards");
    EXPECT_THAT(verdict.text, HasSubstr("Shard 1 waited for its CPU 30%"));
}

TEST(Verdict, BlamesAGeneratorThatIsFullOrLate) {
    const Verdict full = verdictWhen([](Step& step) { step.generator.load = 0.95; });
    EXPECT_EQ(wordFor(full.limit), "generator");
    EXPECT_THAT(full.text, HasSubstr("at least"));
    EXPECT_EQ(verdictWhen([](Step& step) { step.generator.latenessP99 = 90ms; }).limit, Limit::Generator);
}

TEST(Verdict, AsksForConnectionsOnlyWhileRepliesAreQuick) {
    EXPECT_EQ(wordFor(verdictWhen([](Step& step) { step.generator.connectionUse = 1; }).limit), "connections");
    const Verdict slowed = verdictWhen([](Step& step) {
        step.generator.connectionUse = 1;
        step.meanReplyTime = 40ms;
        step.p50 = 60ms;
    });
    EXPECT_EQ(wordFor(slowed.limit), "waiting");
}

TEST(Verdict, NamesTheFirstError) {
    const Verdict verdict = verdictWhen([](Step& step) {
        step.errors = 100;
        step.firstError = "status 429";
    });
    EXPECT_EQ(wordFor(verdict.limit), "errors");
    EXPECT_THAT(verdict.text, HasSubstr("status 429"));
}

TEST(Verdict, BlamesNoShardThatHasRoom) {
    EXPECT_EQ(wordFor(verdictWhen([](Step&) {}).limit), "latency");
}

TEST(Verdict, SaysThatTheMaxRateWasReached) {
    SearchOptions options = usualSearch;
    options.maxRate = 500;
    const Verdict verdict =
        judge(searchToEnd([](unsigned rate) { return modelStep(rate, 1000); }, options), {.connections = 8});
    EXPECT_EQ(wordFor(verdict.limit), "maxRate");
    EXPECT_THAT(verdict.text, HasSubstr("at least 500"));
}

TEST(Verdict, SaysIfTheGeneratorSharedTheServersCpus) {
    const CapacitySearch search = searchToEnd([](unsigned rate) { return modelStep(rate, 1000); });
    EXPECT_THAT(judge(search, {.connections = 8, .sharedCpus = true}).text, HasSubstr("shared the server's CPUs"));
    EXPECT_THAT(judge(search, {.connections = 8}).text, testing::Not(HasSubstr("shared")));
}

} // namespace
} // namespace pinwheel::cli::sweep
