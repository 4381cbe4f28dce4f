// The policies behind scheduling groups, as plain values.

#include <support/support.hpp>

#include "io/helper_queue.hpp"

#include <pinwheel/core/detail/sched/delay_sampler.hpp>
#include <pinwheel/core/detail/sched/fair_shares.hpp>

#include <rapidcheck/gtest.h>

#include <numeric>

namespace pinwheel::test {
namespace {

using detail::FairShares;
using detail::GroupId;
using Time = FairShares::Time;

/// Groups that always have work while they are awake, and take the turns that the policy gives them.
class Contest {
public:
    static constexpr Time turn = 30'000;

    explicit Contest(std::vector<unsigned> groupShares, FairShares::Limits limits = {turn, 1'000'000'000})
        : shares{std::move(groupShares)}, had(shares.size()), policy{limits} {
        for (std::size_t group = 0; group < shares.size(); ++group) wake(group);
    }

    void wake(std::size_t group) { policy.addWaiting(idOf(group), shares[group]); }
    void sleep(std::size_t group) { policy.removeWaiting(idOf(group)); }
    [[nodiscard]] std::size_t next() const { return detail::indexOf(policy.waiting().front()); }

    void runTurns(int count, Time length = turn) {
        for (int i = 0; i < count; ++i) {
            const std::size_t group = next();
            sleep(group);
            policy.charge(idOf(group), length, shares[group]);
            had[group] += static_cast<double>(length);
            wake(group);
        }
    }

    /// Each group's part of the next turns.
    std::vector<double> divisionOf(int turns, Time length = turn) {
        std::ranges::fill(had, 0);
        runTurns(turns, length);
        std::vector<double> parts = had;
        for (double& part : parts) part /= turns * static_cast<double>(length);
        return parts;
    }

    /// How many turns others take before `group` has one.
    int turnsUntil(std::size_t group) {
        int turns = 0;
        for (; next() != group; ++turns) runTurns(1);
        return turns;
    }

    static GroupId idOf(std::size_t group) { return static_cast<GroupId>(group); }

    std::vector<unsigned> shares;
    std::vector<double> had;
    FairShares policy;
};

TEST(FairShares, DividesTheTimeByShares) { EXPECT_NEAR(Contest({100, 300}).divisionOf(4000)[0], 0.25, 0.001); }

TEST(FairShares, GivesOneShareAgainstAThousandItsPart) {
    EXPECT_NEAR(Contest({1, 1000}).divisionOf(100'100)[0], 1.0 / 1001, 2e-5);
}

TEST(FairShares, DoesNotDriftWhenTurnsAreOneCycleLong) {
    Contest contest{{999, 1000}, {0, 1'000'000}};
    EXPECT_NEAR(contest.divisionOf(199'900, 1)[0], 999.0 / 1999, 3e-4);
}

RC_GTEST_PROP(FairShares, KeepsEveryGroupWithinAFewTurnsOfItsShare, ()) {
    const auto count = *rc::gen::inRange<std::size_t>(1, detail::maxGroups + 1);
    const auto shares = *rc::gen::container<std::vector<unsigned>>(count, rc::gen::inRange(1U, 1001U));
    constexpr int turns = 2000;
    const std::vector<double> parts = Contest{shares}.divisionOf(turns);

    // No group is more than one of its own turns ahead of another, in virtual time.
    for (std::size_t ahead = 0; ahead < count; ++ahead) {
        const std::size_t behind = (ahead + 1) % count;
        RC_ASSERT((parts[ahead] * turns - 1.01) / shares[ahead] <= (parts[behind] * turns + 0.01) / shares[behind]);
    }
}

TEST(FairShares, HoldsWhileVirtualTimePassesItsEndManyTimes) {
    constexpr Time hour = 3'600'000'000'000;
    Contest contest{{10, 30, 10}, {Contest::turn, 1000 * hour}};
    contest.sleep(2);
    for (int round = 0; round < 20; ++round) {
        // Each round takes virtual time through a quarter of 64 bits.
        EXPECT_NEAR(contest.divisionOf(8000, hour / 10)[0], 0.25, 0.001);

        // The group that has slept through it is neither ahead nor far behind.
        contest.wake(2);
        EXPECT_EQ(contest.next(), 2U);
        EXPECT_NEAR(contest.divisionOf(1000, hour / 10)[2], 0.2, 0.003);
        contest.sleep(2);
    }
}

TEST(FairShares, TakesALengthFromACounterThatWentBack) {
    Contest contest{{100, 100}};
    contest.runTurns(1, ~Time{0});
    EXPECT_EQ(contest.turnsUntil(0), 33'334); // the most debt, which is a second
    EXPECT_NEAR(contest.divisionOf(1000)[0], 0.5, 0.002);
}

TEST(FairShares, GivesNoCreditForASleep) {
    Contest contest{{100, 100}};
    contest.sleep(1);
    contest.runTurns(100'000);
    contest.wake(1);
    contest.runTurns(1);
    EXPECT_LE(contest.turnsUntil(0), 1);
    EXPECT_NEAR(contest.divisionOf(100)[1], 0.5, 0.011);
}

TEST(FairShares, RunsASmallGroupAsSoonAsItWakes) {
    Contest contest{{1000, 1000, 1000, 1}};
    for (int round = 0; round < 5; ++round) {
        contest.sleep(3);
        contest.runTurns(10'000);
        contest.wake(3);
        EXPECT_EQ(contest.turnsUntil(3), 0);
        contest.runTurns(1);
    }
}

TEST(FairShares, DoesNotForgetADebtOverAShortSleep) {
    Contest contest{{100, 100}};
    contest.runTurns(1, 10 * Contest::turn);
    contest.sleep(0);
    contest.runTurns(4);
    contest.wake(0);
    EXPECT_EQ(contest.turnsUntil(0), 6);
}

TEST(FairShares, HoldsNothingAgainstAGroupThatRanAlone) {
    Contest contest{{1, 1000}};
    contest.sleep(1);
    contest.runTurns(100'000);
    contest.wake(1);
    EXPECT_LE(contest.turnsUntil(0), 2);
}

TEST(FairShares, FollowsAChangeOfShares) {
    Contest contest{{100, 100}};
    contest.runTurns(1000);
    contest.shares[1] = 900;
    EXPECT_NEAR(contest.divisionOf(1000)[0], 0.1, 0.003);
}

TEST(FairShares, LetsMoreSharesPayADebtBackSooner) {
    Contest contest{{1, 100}};
    contest.runTurns(1);
    contest.shares[0] = 10;
    contest.policy.reweigh(Contest::idOf(0), 10);
    EXPECT_NEAR(contest.turnsUntil(0), 10, 1);
}

TEST(FairShares, DoesNotLetMoreSharesMultiplyAHeadStart) {
    Contest contest{{100, 1}};
    contest.sleep(1);
    contest.runTurns(10'000);
    contest.wake(1);
    contest.shares[1] = 1000;
    contest.policy.reweigh(Contest::idOf(1), 1000);
    EXPECT_LE(contest.turnsUntil(0), 2);
}

/// The weights of the samples among `pushes` pushes that are `spacing` apart.
std::vector<unsigned> sampleWeights(detail::DelaySampler& sampler, std::size_t& count, Cycles& time, int pushes,
                                    Cycles spacing) {
    std::vector<unsigned> weights;
    for (int i = 0; i < pushes; ++i) {
        time += spacing;
        sampler.restartIfStale(count, time);
        ++count;
        if (sampler.isDue(count)) weights.push_back(sampler.takeSample(time));
    }
    return weights;
}

TEST(DelaySampler, TimesEveryPushOfAQuietQueueAndFewOfABusyOne) {
    detail::DelaySampler sampler{20'000};
    std::size_t count = 0;
    Cycles time = 0;
    EXPECT_EQ(sampleWeights(sampler, count, time, 100, 1'000'000), std::vector<unsigned>(100, 1));

    const std::vector<unsigned> busy = sampleWeights(sampler, count, time, 1'000'000, 15);
    EXPECT_LT(busy.size(), 1000U);
    EXPECT_NEAR(std::accumulate(busy.begin(), busy.end(), 0.0), 1e6, detail::TimedWait::maxWeight);

    EXPECT_GE(sampleWeights(sampler, count, time, 100, 1'000'000).size(), 90U);
}

TEST(TimedWait, MeasuresAcrossTheEndOfTheCounterAndIgnoresOneThatWentBack) {
    for (const Cycles start : {Cycles{0}, (Cycles{1} << 52U) - 3, ~Cycles{0} - 2}) {
        const detail::TimedWait wait{start, 7};
        EXPECT_TRUE(wait.isSet());
        EXPECT_EQ(wait.weight(), 7U);
        EXPECT_EQ(wait.lengthAt(start + 10), 10U);
        EXPECT_EQ(wait.lengthAt(start - 10), 0U);
    }
}

TEST(DelayHistogram, InterpolatesAQuantileWithinItsBucket) {
    DelayHistogram delay;
    EXPECT_EQ(delay.quantile(0.99), 0ns);
    delay.counts[0] = 50;
    delay.counts[5] = 50;
    EXPECT_EQ(delay.quantile(0.25), 500ns);
    EXPECT_EQ(delay.quantile(0.75), 24us);
    EXPECT_EQ(delay.quantile(7), 32us);
    delay.counts.back() = 100;
    EXPECT_EQ(delay.quantile(0.99), DelayHistogram::bound(DelayHistogram::bucketCount - 2));
}

TEST(HelperQueue, DividesTheThreadsTimeBySharesHoweverLongTheWorkIs) {
    const GroupId small = idOf(SchedulingGroup{"helpers small", 100});
    const GroupId large = idOf(SchedulingGroup{"helpers large", 300});
    detail::HelperQueue queue{1};
    for (const GroupId group : {small, small, large, large}) queue.push(group, [] {});

    std::map<GroupId, Duration> had;
    for (int i = 0; i < 3100; ++i) {
        const GroupId group = queue.start().group;
        const Duration length = group == small ? 10ms : 1ms;
        queue.finish(group, length);
        had[group] += length;
        queue.push(group, [] {});
    }
    EXPECT_NEAR(std::chrono::duration<double>{had[small]} / (had[small] + had[large]), 0.25, 0.005);
}

TEST(HelperQueue, KeepsOneThreadFromEachGroupAndTheOrderWithinIt) {
    const GroupId greedy = idOf(SchedulingGroup{"helpers greedy", 1000});
    detail::HelperQueue queue{3};
    std::string order;
    std::vector<detail::HelperTicket> tickets;
    for (const char name : {'a', 'b', 'c', 'd'}) tickets.push_back(queue.push(greedy, [&, name] { order += name; }));
    EXPECT_TRUE(queue.withdraw(tickets[1]));
    EXPECT_EQ(queue.threadsWanted(), 2U);
    while (queue.canStart()) queue.start().work();
    EXPECT_FALSE(queue.withdraw(tickets[0]));

    queue.push(GroupId::Main, [&] { order += 'M'; });
    EXPECT_EQ(queue.threadsWanted(), 3U);
    while (queue.canStart()) queue.start().work();
    queue.finish(greedy, 1ms);
    while (queue.canStart()) queue.start().work();
    EXPECT_EQ(order, "acMd");
}

TEST(HelperQueue, LetsMainHaveEveryThreadAndAddsOneForANewcomer) {
    const GroupId newcomer = idOf(SchedulingGroup{"helpers newcomer", 1});
    detail::HelperQueue queue{2};
    const auto startAll = [&] {
        std::vector<GroupId> started;
        while (queue.canStart()) started.push_back(queue.start().group);
        return started;
    };
    for (int i = 0; i < 4; ++i) queue.push(GroupId::Main, [] {});
    EXPECT_THAT(startAll(), ElementsAre(GroupId::Main, GroupId::Main));

    for (int i = 0; i < 2; ++i) queue.push(newcomer, [] {});
    EXPECT_EQ(queue.threadsWanted(), 3U);
    EXPECT_THAT(startAll(), ElementsAre(newcomer));

    queue.finish(GroupId::Main, 1ms);
    EXPECT_THAT(startAll(), ElementsAre());
    queue.finish(GroupId::Main, 1ms);
    EXPECT_THAT(startAll(), ElementsAre(GroupId::Main));
}

} // namespace
} // namespace pinwheel::test
