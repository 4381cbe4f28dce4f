// The busy time and the run-queue delay of scheduling groups.

#include <support/groups.hpp>

#include <pinwheel/core/detail/host.hpp>

#include <sys/eventfd.h>

#include <thread>

namespace pinwheel::test {
namespace {

using GroupStats = WithGroups;

/// Takes 7 us for each poll, and never finds anything.
struct SlowIdler final : WaitableIdler {
    explicit SlowIdler(Duration& itsDone) : done{itsDone} {}
    [[nodiscard]] int fd() const override { return wakeUp.get(); }
    Poll poll() override {
        work(7us, done);
        return Poll::Idle;
    }

    Duration& done;
    detail::Descriptor wakeUp{eventfd(0, EFD_NONBLOCK)};
};

TEST_F(GroupStats, AreExactAndPollingIsInNoGroup) {
    Duration polled{};
    SlowIdler idler{polled};
    inDrivenTime([&] {
        theReactor().registerIdler(idler);
        theReactor().registerIdleCallback([&](Duration) {
            work(3us, polled);
            return false;
        });
        const Fiber<void> other = spawn(small, [&] { workForEver(smallDone); });
        competeFor(10ms);
        runIn(small, [&] { work(1ms, smallDone); });

        const auto near = [](Duration exact) { return testing::AllOf(testing::Ge(exact), testing::Le(exact + 1ns)); };
        EXPECT_THAT(theReactor().groupStats(small).busy, near(smallDone));
        EXPECT_THAT(theReactor().groupStats(large).busy, near(largeDone));
        EXPECT_EQ(theReactor().groupStats(currentGroup()).busy, 0ns);
        EXPECT_GT(polled, 1ms);
        EXPECT_EQ(theReactor().reactorStats().busyCycles,
                  static_cast<Cycles>((smallDone + largeDone + polled).count()));
        EXPECT_NEAR(smallShare(), (2.5 + 1) / 11, 0.03);
    });
}

TEST_F(GroupStats, RecordHowLongWorkWaited) {
    inDrivenTime([&] {
        const SchedulingGroupStats before = theReactor().groupStats(small);
        for (int i = 0; i < 10; ++i) {
            Fiber<void> queued = spawn(small, [] {});
            work(i == 0 ? 3ms : 100us, largeDone);
            queued.join();
        }
        const DelayHistogram delay = (theReactor().groupStats(small) - before).delay;
        EXPECT_EQ(delay.count(), 10U);
        EXPECT_EQ(delay.counts[7], 9U); // from 64 us to 128
        EXPECT_EQ(delay.counts[12], 1U);
        EXPECT_NEAR(static_cast<double>(delay.sumNanoseconds), 3'900'000, 10);
    });
}

TEST_F(GroupStats, RecordTheWaitOfATimerThatALongStepHeldUp) {
    work(1s, smallDone); // so that the queue starts out quiet, and each wait is timed
    ManualClock clock;
    inDrivenTime(
        [&] {
            const Fiber<void> hog = spawn(large, [&] {
                work(5ms, largeDone);
                clock.advance(5ms);
            });
            sleepFor(1ms);
            EXPECT_EQ(theReactor().groupStats(currentGroup()).delay.counts[13], 1U); // from 4.1 ms to 8.2
        },
        {.clock = &clock});
}

TEST_F(GroupStats, RecordTheWaitsOfACrowdedQueueFromASample) {
    inDrivenTime([&] {
        Scope crowd{small};
        for (int i = 0; i < 100; ++i) {
            crowd.spawn([&] {
                for (int turn = 0; turn < 1000; ++turn) {
                    work(1us, smallDone);
                    yield();
                }
            });
        }
        crowd.join().value();
        const DelayHistogram delay = theReactor().groupStats(small).delay;
        EXPECT_NEAR(static_cast<double>(delay.count()), 100'100, 200);
        EXPECT_NEAR(static_cast<double>(delay.counts[7]), 100'000, 200);
    });
}

TEST_F(GroupStats, ShowInTheMiddleOfALongComputation) {
    Reactor reactor;
    reactor.run([&] {
        runIn(small, [&] {
            std::jthread{[&] {
                const SchedulingGroupStats before = reactor.groupStats(small);
                std::this_thread::sleep_for(20ms);
                const SchedulingGroupStats window = reactor.groupStats(small) - before;
                EXPECT_GE(window.total, 19ms);
                EXPECT_NEAR(window.busyRatio(), 1, 1e-6);
            }};
        });
    });
}

TEST_F(GroupStats, NeverGoBackNorAddUpToMoreThanTheBusyTime) {
    inFiber([&] {
        Scope workers;
        for (const SchedulingGroup group : {small, large}) {
            workers.spawn(group, [] {
                for (;;) {
                    yield();
                    sleepFor(1us);
                }
            });
        }
        offload([liveStats = detail::sharedLiveStats()] {
            detail::FullSnapshot last = liveStats->fullSnapshot();
            for (int i = 0; i < scaled(20'000); ++i) {
                const detail::FullSnapshot next = liveStats->fullSnapshot();
                Duration gained{};
                for (std::size_t group = 0; group < next.groups.size(); ++group) {
                    ASSERT_GE(next.groups[group].busy, last.groups[group].busy);
                    gained += next.groups[group].busy - last.groups[group].busy;
                }
                const ReactorStats window = next.reactor - last.reactor;
                constexpr double rounding = 5;
                ASSERT_LE(static_cast<double>(gained.count()), 1e9 * window.seconds(window.busyCycles) + rounding);
                last = next;
            }
        });
    });
}

} // namespace
} // namespace pinwheel::test
