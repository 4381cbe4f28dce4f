// What becomes of a scheduling group that has had far more than its share.

#include <support/groups.hpp>

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::test {
namespace {

/// Puts the tiny group deep in debt to a worker in the large one, which the result runs.
struct DebtOfTinyGroup : WithGroups {
    [[nodiscard]] Fiber<void> runUpDebt() {
        Fiber<void> worker = spawn(large, [&] { workForEver(largeDone); });
        spawn(tiny, [&] { work(1ms, smallDone); }).join();
        return worker;
    }
};

TEST_F(DebtOfTinyGroup, DefersItsAlarmWhichCanStillBeCancelledOrDestroyed) {
    ManualClock clock;
    inDrivenTime(
        [&] {
            const Fiber<void> worker = runUpDebt();
            std::string fired;
            Alarm kept{tiny, [&] { fired += 'k'; }};
            Alarm cancelled{tiny, [&] { fired += 'c'; }};
            Alarm moved{tiny, [&] { fired += 'm'; }};
            auto destroyed = std::make_unique<Alarm>(tiny, [&] { fired += 'd'; });
            for (Alarm* alarm : {&cancelled, &moved, destroyed.get(), &kept}) alarm->arm(0s);
            competeFor(1ms);
            EXPECT_TRUE(fired.empty() && kept.armed());

            cancelled.cancel();
            moved.arm(1h);
            destroyed.reset();
            competeFor(400ms);
            EXPECT_EQ(fired, "k");
            EXPECT_TRUE(!kept.armed() && !cancelled.armed() && moved.armed());
        },
        {.clock = &clock});
}

TEST_F(DebtOfTinyGroup, MakesNoTimeoutOfItsOwnWorkThatCameInTime) {
    ManualClock clock;
    const auto post = [](auto function) {
        detail::sharedInbox()->postInGroup(detail::Inbox::Accepts::Work, function).value();
    };
    const auto waitForEach = [&] {
        Event byAlarm;
        Alarm alarm{[&] { byAlarm.set(); }};
        alarm.arm(1ms);
        work(100us, smallDone);
        oneshot(large, [&] { clock.advance(1s); });
        EXPECT_TRUE(byAlarm.wait(2ms));

        Event byPost;
        for (int i = 0; i < 1000; ++i) post([&] { work(100ns, smallDone); });
        post([&] { byPost.set(); });
        EXPECT_TRUE(withTimeout(0s, [&] { return byPost.wait(); }));
    };
    inDrivenTime(
        [&] {
            const Fiber<void> worker = runUpDebt();
            spawn(tiny, waitForEach).join();
        },
        {.clock = &clock});
}

TEST_F(DebtOfTinyGroup, IsPaidBackSoonerOnceItHasMoreShares) {
    const AtExit restore{[&] { tiny.setShares(1); }};
    inDrivenTime([&] {
        const Fiber<void> worker = runUpDebt();
        Fiber<void> queued = spawn(tiny, [] {});
        competeFor(1ms);
        tiny.setShares(300);
        queued.join();
        EXPECT_LT(largeDone, 3ms); // with one share, 300 ms
    });
}

TEST_F(DebtOfTinyGroup, IsForgivenAtAStop) {
    bool cleanedUp = false;
    Duration waited{};
    const auto workUntilCleanedUp = [&] {
        const CancelShield shield;
        while (!cleanedUp) {
            work(5us, waited);
            maybeYield();
        }
    };
    const auto cleanUp = [&] {
        const CancelShield shield;
        for (int i = 0; i < 100; ++i) {
            work(10us, smallDone);
            yield();
        }
        cleanedUp = true;
    };
    inDrivenTime([&] {
        spawn(tiny, [&] {
            const AtExit atStop{cleanUp};
            waitForEver();
        }).detach();
        spawn(large, [&] {
            const AtExit atStop{workUntilCleanedUp};
            waitForEver();
        }).detach();
        runUpDebt().detach();
    });
    EXPECT_LT(waited, 2ms);
}

} // namespace
} // namespace pinwheel::test
