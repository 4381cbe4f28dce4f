// What another scheduling group had due before a deadline is no timeout.

#include <support/groups.hpp>

#include <deque>

namespace pinwheel::test {
namespace {

struct GroupDeadlines : WithGroups {
    /// Waits for `event` for 2 ms. Meanwhile the small group holds the reactor up, until all that is armed is overdue.
    [[nodiscard]] Result<void> waitWhileHeldUp(Event& event) {
        const Fiber<void> hog = spawn(small, [&] {
            sleepFor(1us);
            work(1ms, smallDone);
            clock.advance(1s);
        });
        return event.wait(2ms);
    }

    ManualClock clock{ManualClock::Mode::SkipWhenIdle};
};

TEST_F(GroupDeadlines, WaitForAnAlarmHoweverShortTheirOwnGroupsTurnsAre) {
    const auto test = [&] {
        // Both groups wake with a head start, and "main", with its fewer shares, goes first for many turns.
        const Fiber<void> quick = spawn([&] {
            sleepFor(1ms);
            for (;;) {
                work(10ns, largeDone);
                yield();
            }
        });
        Event event;
        Alarm alarm{SchedulingGroup{"1000 shares", 1000}, [&] { event.set(); }};
        alarm.arm(1ms);
        EXPECT_TRUE(waitWhileHeldUp(event));
    };
    inDrivenTime(test, {.clock = &clock});
}

TEST_F(GroupDeadlines, WaitForAShortAlarmOfEachOfManyGroups) {
    const auto test = [&] {
        constexpr int groups = 40;
        Event allFired;
        int fired = 0;
        const auto fire = [&] {
            work(1us, largeDone);
            ++fired;
            if (fired == groups) allFired.set();
        };
        std::deque<Alarm> alarms;
        for (int i = 0; i < groups; ++i) {
            alarms.emplace_back(SchedulingGroup{"one of many " + std::to_string(i), 1000}, fire);
            alarms.back().arm(1ms);
        }
        EXPECT_TRUE(waitWhileHeldUp(allFired));
    };
    inDrivenTime(test, {.clock = &clock});
}

TEST_F(GroupDeadlines, PassBesideAFloodThoughTheCounterStandsStill) {
    inDrivenTime([&] {
        Alarm again{small, [&] { again.arm(Clock::time_point::min()); }};
        Alarm andAgain{large, [&] { andAgain.arm(Clock::time_point::min()); }};
        again.arm(0s);
        andAgain.arm(0s);
        Event never;
        EXPECT_EQ(errorOf(never.wait(0s)), std::errc::timed_out);
    });
}

} // namespace
} // namespace pinwheel::test
