// The new figures of a runtime, traces and broadcasts.

#include <pinwheel/shard.hpp>
#include <pinwheel/shard/broadcast.hpp>
#include <pinwheel/shard/trace.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Shards, NewFieldsOfUtilization) {
    const ShardUtilization shard{.shard = 0,
                                 .cpu = {},
                                 .stats = {},
                                 .connectionsMoved = 1,
                                 .requestsShed = 2,
                                 .serversAccepting = 3,
                                 .serversDraining = 4};
    const Utilization::Route route{.name = "GET /", .responses = {{200, 5}}, .latency = {}};
    const Utilization view{.shards = {shard},
                           .total = {},
                           .groupsByShard = {{{.name = "main", .busy = 1s}}},
                           .activitiesByShard = {{{.name = "GET /", .busy = 1s}}},
                           .routesByShard = {{route}}};
    EXPECT_TRUE(view.groups().at(0).name == "main");
    EXPECT_TRUE(view.groupStats(SchedulingGroup::main()).busy == 1s);
    EXPECT_TRUE(view.groupStats(SchedulingGroup::main(), 0).busy == 1s);
    EXPECT_TRUE(view.activities().at(0).name == "GET /");
    EXPECT_TRUE(view.routes().at(0).responses.at(200) == 5);
}

TEST(Shards, NewFieldsOfAStall) {
    const Stall stall{.culprit = "fiber", .group = "main", .activity = "GET /"};
    EXPECT_TRUE(stall.group == "main" && stall.activity == "GET /");
}

TEST(Shards, Trace) {
    const Runtime runtime{{.shards = 2, .pin = false}};
    const TraceOptions options{.duration = 1ms, .maxEvents = 4096};
    EXPECT_TRUE(options.duration <= TraceOptions::maxDuration);
    const Trace trace = recordTrace(runtime, options).value();
    EXPECT_TRUE(trace.eventCount() <= options.maxEvents);
    EXPECT_TRUE(trace.droppedCount() == 0);

    std::string text;
    const Trace::Writer append = [&](std::string_view piece) -> Result<void> {
        text += piece;
        return {};
    };
    trace.writeJson(append).value();
    EXPECT_TRUE(text == trace.toJson());
}

TEST(Shards, Broadcast) {
    Runtime{{.shards = 2, .pin = false}}.run([] {
        const Broadcast<int> numbers;
        Subscription<int> subscription;
        subscription = numbers.subscribe("topic", SubscriptionOptions{.backlog = 2});
        EXPECT_TRUE(numbers.topicCount() == 1);
        EXPECT_FALSE(subscription.isReadable());
        EXPECT_FALSE(subscription.tryReceive().value());

        submitTo(1, [numbers] {
            numbers.publish("topic", 1, 1min).value();
            numbers.publish("topic", std::make_shared<const int>(2), 1min).value();
        });
        const std::shared_ptr<const int> first = subscription.receive(1min).value();
        EXPECT_TRUE(*first == 1);
        waitAny({subscription}).value();
        EXPECT_TRUE(*subscription.tryReceive().value().value() == 2);
    });
}

static_assert(std::copyable<Trace> && std::copyable<Broadcast<int>>);
