// The runtime, messages between shards, and sharded state.

#include <pinwheel/shard.hpp>

#include <gtest/gtest.h>

#include <atomic>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

struct Account {
    Account(int opening, std::atomic<int>* stopped) : balance{opening}, stops{stopped} {}
    void stop() { ++*stops; }

    int balance;
    std::atomic<int>* stops;
};

} // namespace

TEST(Runtime, FromOutside) {
    EXPECT_FALSE(onShard());
    Runtime runtime{{.shards = 2, .pin = false}};
    EXPECT_TRUE(runtime.shardCount() == 2);
    EXPECT_TRUE(runtime.plan().shards.size() == 2);
    EXPECT_TRUE(runtime.run([] { return &theRuntime(); }) == &runtime);
    EXPECT_TRUE(runtime.submitTo(1, thisShard) == 1);
    const Result<unsigned> bounded = runtime.submitTo(1, shardCount, 1h);
    EXPECT_TRUE(bounded == 2U);
    std::future<bool> later = runtime.submitAsync(1, onShard);
    EXPECT_TRUE(later.get());

    EXPECT_TRUE(runtime.postTo(0, [] {}));
    EXPECT_TRUE(runtime.postTo(1, [&] { runtime.requestStop(); }, 1h));
    runtime.wait();
    runtime.stop();
    EXPECT_TRUE(runtime.postTo(0, [] {}, {}).error() == Error::Stopped);
}

TEST(Runtime, WithNoOptions) {
    Runtime runtime;
    EXPECT_TRUE(runtime.run([] { return shardOf(7) == shardOf(7, shardCount()); }));
}

TEST(Runtime, Calls) {
    Runtime{{.shards = 2, .pin = false}}.run([] {
        const unsigned plain = submitTo(1, thisShard);
        const Result<unsigned> bounded = submitTo(1, thisShard, 1h);
        const Result<unsigned> braced = submitTo(1, thisShard, {});
        EXPECT_TRUE(plain == 1);
        EXPECT_TRUE(bounded == 1U);
        EXPECT_TRUE(braced == 1U);

        const auto where = [] { return thisShard(); };
        const std::vector backwards{1U, 0U};
        EXPECT_TRUE(invokeOn(backwards, where) == backwards);
        EXPECT_TRUE(invokeOnAll(where) == std::vector({0U, 1U}));
    });
}

TEST(Runtime, Posts) {
    Runtime{{.shards = 2, .pin = false}}.run([] {
        int count = 0;
        const auto add = [&] { ++count; };
        EXPECT_TRUE(postTo(1, add));
        EXPECT_TRUE(postTo(1, add, 1h));
        EXPECT_TRUE(tryPostTo(1, add) == true);
        EXPECT_TRUE(submitTo(1, [&] { return count; }) == 3);
    });
}

TEST(Runtime, Sharded) {
    std::atomic<int> stops = 0;
    Runtime{{.shards = 2, .pin = false}}.run([&] {
        const Sharded<Account> accounts{10, &stops};
        const auto deposit = [](Account& account) { ++account.balance; };
        const auto balance = [](Account& account) { return account.balance; };
        EXPECT_TRUE(accounts.postTo(1, deposit));
        EXPECT_TRUE(accounts.postTo(1, deposit, 1h));
        EXPECT_TRUE(accounts.tryPostTo(1, deposit) == true);

        EXPECT_TRUE(accounts.local().balance == 10);
        EXPECT_TRUE(accounts.invokeOn(1, balance) == 13);
        EXPECT_TRUE(accounts.invokeOn(1, balance, 1h).value() == 13);
        EXPECT_TRUE(accounts.invokeOn(std::array{1U}, balance) == std::vector{13});
        EXPECT_TRUE(accounts.invokeOnAll(balance) == std::vector({10, 13}));
        EXPECT_TRUE(accounts.mapReduce(balance, 0, std::plus{}) == 23);
    });
    EXPECT_TRUE(stops == 2);
}

TEST(Runtime, ForeignPtr) {
    Runtime{{.shards = 2, .pin = false}}.run([] {
        ForeignPtr<std::string> text;
        text = submitTo(1, [] { return makeForeign<std::string>("far"); });
        EXPECT_TRUE(text.homeShard() == 1);
        EXPECT_TRUE(*text == "far");
        EXPECT_TRUE(text->size() == 3);
        text.reset();
        EXPECT_FALSE(text);

        const ForeignPtr<std::string> near{std::make_unique<std::string>()};
        EXPECT_TRUE(near.get() != nullptr);
    });
}

static_assert(std::copyable<RuntimeOptions> && std::movable<ForeignPtr<int>>);
