#include <server/shed_policy.hpp>
#include <support/support.hpp>

#include <algorithm>
#include <random>

namespace pinwheel::test {
namespace {

/// One shard that takes requests in order, with no clock.
class ModelShard {
public:
    /// Adds requests at random for that long, at `load` times what the shard can serve.
    void offer(double load, Duration length, Duration service = 2ms) {
        std::exponential_distribution<double> gaps{load};
        const Clock::time_point end = arrival_ + length;
        while (arrival_ < end) {
            arrival_ += std::chrono::duration_cast<Duration>(service * gaps(random_));
            request(service);
        }
    }

    void request(Duration service) {
        free_ = std::max(free_, arrival_);
        if (policy_.refuses(free_, free_ - arrival_)) {
            ++refused;
            free_ += 20us;
            return;
        }
        free_ += service;
        if (free_ - arrival_ <= 100ms) servedInTime += service;
    }

    int refused = 0;
    Duration servedInTime{};

private:
    detail::ShedPolicy policy_;
    std::minstd_rand
        random_; // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp): the same cases each time
    Clock::time_point arrival_{1h};
    Clock::time_point free_;
};

TEST(ShedPolicy, KeepsTheShardBusyAndInTimeUnderOverloadAndThenRecovers) {
    for (const double load : {1.2, 2.0, 5.0}) {
        ModelShard shard;
        shard.offer(load, 20s);
        EXPECT_GT(shard.servedInTime, 18s) << load;
        shard.offer(0.5, 500ms);
        shard.refused = 0;
        shard.offer(0.5, 20s);
        EXPECT_EQ(shard.refused, 0) << load;
    }
}

TEST(ShedPolicy, RefusesNothingAtSeventyPercent) {
    ModelShard shard;
    shard.offer(0.7, 10min);
    EXPECT_EQ(shard.refused, 0);
}

TEST(ShedPolicy, RefusesNothingForABurstASlowHandlerOrAPause) {
    ModelShard shard;
    for (int round = 0; round < 20; ++round) {
        shard.offer(0.3, 2s);
        for (int i = 0; i < 30; ++i) shard.request(2ms);
        shard.offer(0.3, 2s);
        shard.request(100ms);
        shard.offer(0.5, 2s);
        shard.request(1s);
        shard.offer(0.5, 3s);
    }
    EXPECT_EQ(shard.refused, 0);
}

TEST(ShedPolicy, ShedsForSlowHandlersToo) {
    ModelShard shard;
    shard.offer(3, 1min, 50ms);
    EXPECT_GT(shard.refused, 2000);
}

TEST(ShedPolicy, AShortQueueMustStandForLonger) {
    detail::ShedPolicy policy;
    Clock::time_point time{1h};
    Duration stood{};
    while (!policy.refuses(time + stood, 20ms)) stood += 2ms;
    EXPECT_EQ(stood, 500ms);
    time += stood;
    EXPECT_FALSE(policy.refuses(time + 2ms, 8ms));
    EXPECT_TRUE(policy.refuses(time + 4ms, 11ms));
    EXPECT_FALSE(policy.refuses(time + 6ms, 4ms));
    EXPECT_FALSE(policy.refuses(time + 8ms, 50ms));
}

} // namespace
} // namespace pinwheel::test
