// Activities across shards, and in the utilization view.

#include <support/activities.hpp>
#include <support/shards.hpp>

namespace pinwheel::test {
namespace {

TEST(ShardActivity, CallsAndPostsCountForTheirSender) {
    onShards(3, [] {
        currentFiber().setName("sender");
        EXPECT_EQ(submitTo(1, activityNow), "sender");

        const ActivityScope scope{"request"};
        EXPECT_EQ(submitTo(1, [] { return submitTo(2, activityNow); }), "request");
        EXPECT_EQ(submitTo(1, [] { return spawn(activityNow).join(); }), "request");
        EXPECT_THAT(invokeOnAll(activityNow), testing::Each("request"));

        Promise<std::string> promise;
        Future<std::string> posted = promise.future();
        postTo(1, [promise = std::move(promise)]() mutable { promise.setValue(activityNow()); }).value();
        EXPECT_EQ(posted.receive().value(), "request");
    });
}

TEST(ShardActivity, SoDoThoseThroughARuntimeIfTheSenderHasAReactor) {
    Runtime runtime{unpinned(1)};
    const auto activityOfPost = [&] {
        Promise<std::string> promise;
        Future<std::string> posted = promise.future();
        runtime.postTo(0, [promise = std::move(promise)]() mutable { promise.setValue(activityNow()); }).value();
        return posted.receive().value();
    };
    EXPECT_EQ(activityOfPost(), "inbox");
    inFiber([&] {
        currentFiber().setName("sender");
        EXPECT_EQ(runtime.submitTo(0, activityNow), "sender");
        const ActivityScope scope{"request"};
        EXPECT_EQ(runtime.submitTo(0, activityNow), "request");
        EXPECT_EQ(activityOfPost(), "request");
    });
}

TEST(ShardActivity, AFiberThatServesSeveralCallsKeepsNoneOfTheirActivities) {
    Runtime{unpinned(2, 4)}.run([] { // so that some calls also wait for room in the ring
        Scope callers;
        for (int number = 0; number < 32; ++number) {
            callers.spawn([number] {
                const std::string name = "caller " + std::to_string(number);
                const ActivityScope scope{name};
                const auto call = [number] {
                    if (number % 8 == 0) yield();
                    return activityNow();
                };
                for (int i = 0; i < 50; ++i) ASSERT_EQ(submitTo(1, call), name);
            });
        }
        callers.join().value();
    });
}

TEST(ShardActivity, AWindowHasWhatEachShardDidInItAndAddsUpToBusy) {
    Runtime runtime{unpinned(2)};
    const auto computeOnShardOne = [&](const char* name) {
        runtime.run([name] {
            const ActivityScope scope{name};
            submitTo(1, [] { computeFor(20ms); });
        });
    };
    computeOnShardOne("earlier");
    const Utilization before = runtime.utilization();
    computeOnShardOne("remote");
    const Utilization window = runtime.utilization() - before;

    EXPECT_GE(busyOf(window.activitiesByShard[1], "remote"), 19ms);
    EXPECT_LT(busyOf(window.activities(), "earlier"), busyOf(before.activities(), "earlier"));
    EXPECT_GE(busyOf(window.activities(), "remote"), busyOf(window.activitiesByShard[1], "remote"));

    const auto sumOfRatios = [](const std::vector<ReactorStats::Activity>& activities) {
        double sum = 0;
        for (const ReactorStats::Activity& activity : activities) sum += activity.busyRatio();
        return sum;
    };
    EXPECT_NEAR(sumOfRatios(window.activitiesByShard[1]), window.shards[1].stats.busyRatio(), 1e-5);
    EXPECT_NEAR(sumOfRatios(window.activities()), window.total.busyRatio(), 1e-5);
    EXPECT_THAT(toJson(window), HasSubstr(R"({"name":"remote","busy":0.)"));
}

TEST(ShardActivity, OneNameFromSeveralSourcesIsOneActivity) {
    Runtime runtime{unpinned(1)};
    runtime.run([] {
        spawn("twice", [] { computeFor(1ms); }).join();
        const ActivityScope scope{"twice"};
        computeFor(1ms);
    });
    const std::vector<ReactorStats::Activity> activities = runtime.utilization().activitiesByShard[0];
    EXPECT_EQ(std::ranges::count(activities, "twice", &ReactorStats::Activity::name), 1);
    EXPECT_GE(busyOf(activities, "twice"), 1900us);
}

} // namespace
} // namespace pinwheel::test
