#include <support/shards.hpp>

#include <pinwheel/shard/broadcast.hpp>

#include <atomic>

namespace pinwheel::test {
namespace {

/// All that has come, and then the error if there is one.
std::string drained(Subscription<int>& subscription) {
    std::string text;
    for (;;) {
        const auto value = subscription.tryReceive();
        if (!value) return text + (value.error() == Error::Lagged ? "lagged" : value.error().message());
        if (!*value) return text;
        text += std::to_string(***value) + " ";
    }
}

TEST(Broadcast, ATopicExistsWhileItHasSubscribersAndKeepsNothingForLaterOnes) {
    const Broadcast<int> numbers;
    onShards(2, [&] {
        ASSERT_TRUE(numbers.publish("a", 1));
        EXPECT_EQ(numbers.topicCount(), 0U);
        Subscription<int> first = numbers.subscribe("a");
        Subscription<int> other = numbers.subscribe("b");
        ASSERT_TRUE(numbers.publish("a", 2));
        Subscription<int> second = numbers.subscribe("a");
        ASSERT_TRUE(numbers.publish("a", 3));
        EXPECT_EQ(numbers.topicCount(), 2U);
        EXPECT_EQ(drained(first), "2 3 ");
        EXPECT_EQ(drained(second), "3 ");
        EXPECT_EQ(drained(other), "");
        EXPECT_EQ(errorOf(other.receive(1ms)), std::errc::timed_out);
        first = {};
        EXPECT_EQ(errorOf(first.receive()), Error::Closed);
        EXPECT_EQ(numbers.topicCount(), 2U);
        EXPECT_THROW((void)numbers.subscribe("c", {.backlog = 0}), std::invalid_argument);
        EXPECT_THROW((void)numbers.publish("a", std::shared_ptr<int>{}), std::invalid_argument);
    });
    EXPECT_EQ(numbers.topicCount(), 0U);
}

TEST(Broadcast, AValueIsSharedByAllShardsAndFreedByTheLast) {
    const Broadcast<std::unique_ptr<int>> boxes;
    onShards(3, [&] {
        std::atomic<unsigned> subscribed = 0;
        Fiber<std::vector<const void*>> receivers = spawn([&] {
            return invokeOnAll([&]() -> const void* {
                Subscription<std::unique_ptr<int>> subscription = boxes.subscribe("");
                ++subscribed;
                return subscription.receive().value().get();
            });
        });
        waitUntil([&] { return subscribed == 3; });
        auto value = std::make_shared<std::unique_ptr<int>>();
        const void* address = value.get();
        const std::weak_ptr<void> watched = value;
        ASSERT_TRUE(boxes.publish("", std::move(value)));
        EXPECT_THAT(receivers.join(), testing::Each(address));
        waitUntil([&] { return watched.expired(); });
    });
}

TEST(Broadcast, OneThatLagsGetsItsBacklogAndThenAnErrorWhileOthersGoOn) {
    const Broadcast<int> numbers;
    onShards(1, [&] {
        Subscription<int> slow = numbers.subscribe("a", {.backlog = 2});
        Subscription<int> roomy = numbers.subscribe("a", {.backlog = 3});
        for (const int number : {1, 2, 3}) ASSERT_TRUE(numbers.publish("a", number));
        EXPECT_EQ(drained(slow), "1 2 lagged");
        EXPECT_EQ(drained(roomy), "1 2 3 ");
        ASSERT_TRUE(numbers.publish("a", 4));
        EXPECT_EQ(errorOf(slow.receive()), Error::Lagged);
        EXPECT_EQ(drained(roomy), "4 ");
    });
}

TEST(Broadcast, AllSeeOneOrderThatKeepsEachPublishersAcrossGroupsAndFullRings) {
    constexpr unsigned shards = 4;
    constexpr int each = scaled(2000);
    const SchedulingGroup other{"publishing", 1};
    const Broadcast<std::pair<unsigned, int>> values;
    std::atomic<unsigned> subscribed = 0;
    Runtime{unpinned(shards, 4)}.run([&] {
        const auto orders = invokeOnAll([&] {
            auto subscription = values.subscribe("a", {.backlog = std::size_t{shards} * each});
            ++subscribed;
            waitUntil([&] { return subscribed == shards; });
            for (int i = 0; i < each; ++i) {
                const auto publish = [&] { EXPECT_TRUE(values.publish("a", {thisShard(), i})); };
                runIn(i % 3 == 0 ? other : currentGroup(), publish);
            }
            std::vector<unsigned> order;
            std::array<int, shards> expected{};
            while (order.size() != std::size_t{shards} * each) {
                const auto [publisher, number] = *subscription.receive().value();
                EXPECT_EQ(number, expected.at(publisher)++);
                order.push_back(publisher);
            }
            return order;
        });
        EXPECT_THAT(orders, testing::Each(orders[0]));
    });
}

TEST(Broadcast, APublishThatTimesOutAtAFullRingReachesNobody) {
    const Broadcast<int> numbers;
    Runtime{unpinned(2, 4)}.run([&] {
        Subscription<int> near = numbers.subscribe("a");
        std::atomic<int> step = 0;
        Fiber<std::string> far = spawn([&] {
            return submitTo(1, [&] {
                Subscription<int> subscription = numbers.subscribe("a");
                step = 1;
                step.wait(1); // the shard takes no message meanwhile
                waitUntil([&] { return step == 3; });
                return drained(subscription);
            });
        });
        waitUntil([&] { return step == 1; });
        int published = 0;
        while (numbers.publish("a", published, 1ms)) ++published;
        step = 2;
        step.notify_one();
        ASSERT_TRUE(numbers.publish("a", 99));
        submitTo(1, [&] { step = 3; });
        const std::string seenHere = drained(near);
        EXPECT_THAT(seenHere, testing::EndsWith(" " + std::to_string(published - 1) + " 99 "));
        EXPECT_EQ(far.join(), seenHere);
    });
}

TEST(Broadcast, TopicsComeAndGoWhileOthersPublish) {
    const Broadcast<int> numbers;
    onShards(4, [&] {
        invokeOnAll([&] {
            for (int i = 0; i < scaled(4000); ++i) {
                Subscription<int> subscription = numbers.subscribe("a", {.backlog = SIZE_MAX});
                const int mine = i * 4 + static_cast<int>(thisShard());
                ASSERT_TRUE(numbers.publish("a", mine));
                while (*subscription.receive().value() != mine) {
                }
            }
        });
    });
    EXPECT_EQ(numbers.topicCount(), 0U);
}

} // namespace
} // namespace pinwheel::test
