#include <support/shards.hpp>

#include <algorithm>
#include <thread>

namespace pinwheel::test {
namespace {

void expectPostsInOrder(const std::function<Result<void>(std::function<void()>)>& post) {
    int next = 0;
    std::vector<int> ran;
    Scope senders;
    for (int fiber = 0; fiber < 4; ++fiber) {
        senders.spawn([&] {
            for (int i = 0; i < 250; ++i) EXPECT_TRUE(post([&ran, number = next++] { ran.push_back(number); }));
        });
    }
    EXPECT_TRUE(senders.join());
    waitUntil([&] { return submitTo(1, [&] { return ran.size(); }) == 1000; });
    EXPECT_TRUE(std::ranges::is_sorted(ran));
}

TEST(Posts, TakeEffectBeforeTheyYield) {
    Runtime runtime{unpinned(2, 2048)};
    runtime.run([&] {
        expectPostsInOrder([](std::function<void()> function) { return postTo(1, std::move(function)); });
        expectPostsInOrder([&](std::function<void()> function) { return runtime.postTo(1, std::move(function)); });
    });
}

/// Each shard has a clock of its own.
struct ShardsWithClocks {
    explicit ShardsWithClocks(ManualClock::Mode mode) : clocks{ManualClock{mode}, ManualClock{mode}} {}

    [[nodiscard]] RuntimeOptions options() {
        RuntimeOptions chosen = unpinned(2, 4096);
        chosen.configureShard = [this](unsigned shard, Config& config) { config.clock = &clocks.at(shard); };
        return chosen;
    }

    std::array<ManualClock, 2> clocks;
    Runtime runtime{options()};
};

TEST(Deadlines, APostBehindABacklogThatCameInTimeIsNoTimeout) {
    ShardsWithClocks shards{ManualClock::Mode::ByHand};
    shards.runtime.run([&] {
        Event event;
        const Fiber<void> holder = spawn([&] {
            for (int i = 0; i < 3000; ++i) EXPECT_EQ(tryPostTo(0, [] {}), true);
            EXPECT_EQ(tryPostTo(0, [&] { event.set(); }), true);
            shards.clocks[0].advance(2s);
        });
        EXPECT_TRUE(event.wait(1s));
    });
}

TEST(Deadlines, AreNotPutOffByARingThatNeverEmpties) {
    struct Flood {
        void operator()() const {
            (void)tryPostTo(0, *this); // a stop refuses it, and that ends the chain
        }
    };
    onShards(1, [] {
        Flood{}();
        EXPECT_EQ(errorOf(Event{}.wait(1ms)), std::errc::timed_out);
    });
}

TEST(ManualClock, DoesNotSkipWhileAnotherShardWorksForItsReactor) {
    ShardsWithClocks shards{ManualClock::Mode::SkipWhenIdle};
    shards.runtime.run([&] {
        const auto work = [] { std::this_thread::sleep_for(20ms); };
        const Clock::time_point start = now();
        const Fiber<void> sleeper = spawn([] { sleepFor(1h); });
        submitTo(1, work);
        shards.runtime.submitTo(1, work);
        EXPECT_EQ(now(), start);

        // Its own shard is no other thread.
        invokeOnAll([] { sleepFor(1s); });
        shards.runtime.submitTo(0, [] { sleepFor(1s); });
        EXPECT_EQ(now(), start + 2s);
    });
}

TEST(ManualClock, OneForSeveralShardsIsRefusedWithTheReason) {
    ManualClock clock;
    RuntimeOptions options = unpinned(2);
    options.reactor.clock = &clock;
    EXPECT_THAT(messageOf([&] { Runtime{options}; }), HasSubstr("two threads would race"));
}

} // namespace
} // namespace pinwheel::test
