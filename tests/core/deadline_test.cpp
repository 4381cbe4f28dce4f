#include <support/support.hpp>

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/suspension.hpp>

#include <sys/eventfd.h>

#include <thread>

namespace pinwheel::test {
namespace {

/// An eventfd, and a source for it that is not readable yet.
struct Doorbell {
    void ring() const { eventfd_write(fd.get(), 1); }

    detail::Descriptor fd{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    Source source = registerSource(fd.get()).value();
};

/// Runs `waitFor` with a deadline of 1 s. `arrive` happens in time, but the reactor is then held past the deadline.
Result<void> arrivalWhileHeld(const std::function<Result<void>(Deadline)>& waitFor,
                              const std::function<void()>& arrive) {
    const Fiber<void> holder = spawn([&] {
        arrive();
        theReactor().config().clock->advance(2s);
    });
    return waitFor(1s);
}

void withClockByHand(const std::function<void()>& body) {
    ManualClock clock;
    inFiber(body, {.idlerInterval = 1h, .clock = &clock});
}

TEST(Deadlines, InputThatCameInTimeIsNoTimeout) {
    using Wait = std::function<Result<void>(Source&, Deadline)>;
    const std::vector<Wait> waits{
        [](Source& source, Deadline deadline) { return source.waitReadable(deadline); },
        [](Source& source, Deadline deadline) { return withTimeout(deadline, [&] { return source.waitReadable(); }); },
        [](Source& source, Deadline deadline) {
            return waitAny({source}, deadline) ? Result<void>{} : failure(std::errc::timed_out);
        }};
    for (const Wait& waitFor : waits) {
        withClockByHand([&] {
            Doorbell bell;
            const auto waitForBell = [&](Deadline deadline) { return waitFor(bell.source, deadline); };
            EXPECT_EQ(errorOf(arrivalWhileHeld(waitForBell, [] {})), std::errc::timed_out);
            EXPECT_TRUE(arrivalWhileHeld(waitForBell, [&] { bell.ring(); }));
        });
    }
}

TEST(Deadlines, NorIsInputBehindMoreThanOneBatchOfEvents) {
    withClockByHand([] {
        std::vector<Doorbell> bells(600);
        ASSERT_TRUE(bells.back().source.waitWritable());
        EXPECT_TRUE(arrivalWhileHeld([&](Deadline deadline) { return bells.back().source.waitReadable(deadline); },
                                     [&] { std::ranges::for_each(bells, &Doorbell::ring); }));
    });
}

TEST(Deadlines, NorIsAWakeUpBehindABacklogFromAnotherThread) {
    withClockByHand([] {
        Event event;
        const auto postMany = [&, inbox = detail::sharedInbox()] {
            for (int i = 0; i < 5000; ++i) (void)inbox->post(detail::Inbox::Accepts::Work, [] {});
            (void)inbox->post(detail::Inbox::Accepts::Work, [&] { event.set(); });
        };
        EXPECT_TRUE(arrivalWhileHeld([&](Deadline deadline) { return event.wait(deadline); }, postMany));
    });
}

TEST(Deadlines, NorIsWhatAnIdleCallbackHasYetToDeliver) {
    withClockByHand([] {
        Event event;
        bool arrived = false;
        theReactor().registerIdleCallback([&](Duration) {
            if (arrived) event.set();
            arrived = false;
            return true;
        });
        EXPECT_TRUE(arrivalWhileHeld([&](Deadline deadline) { return event.wait(deadline); }, [&] { arrived = true; }));
    });
}

TEST(Deadlines, NorIsInputBesideATimer) {
    withClockByHand([] {
        Doorbell bell;
        const auto waitBesideATimer = [&](Deadline deadline) {
            const Timer timer = Timer::once(deadline);
            return waitAny({bell.source, timer}) == 0U ? Result<void>{} : failure(std::errc::timed_out);
        };
        EXPECT_TRUE(arrivalWhileHeld(waitBesideATimer, [&] { bell.ring(); }));
    });
}

TEST(Deadlines, NorIsASleepThatEndedInTime) {
    withClockByHand([] {
        const auto sleepWithin = [](Duration length) {
            return arrivalWhileHeld([&](Deadline deadline) { return withTimeout(deadline, [&] { sleepFor(length); }); },
                                    [] {});
        };
        EXPECT_TRUE(sleepWithin(500ms));
        EXPECT_EQ(errorOf(sleepWithin(1500ms)), std::errc::timed_out);
    });
}

TEST(Deadlines, AreNotPutOffByAQueueThatNeverEmpties) {
    struct Flood {
        void operator()() const { (void)detail::sharedInbox()->post(detail::Inbox::Accepts::Work, *this); }
    };
    inFiber([] {
        Flood{}();
        EXPECT_EQ(errorOf(Event{}.wait(1ms)), std::errc::timed_out);
    });
}

TEST(Deadlines, AreNotHiddenByASourceThatWakesWaitAnyInVain) {
    struct NeverReadable {
        Source source = Source::inMemory();
        [[nodiscard]] bool isReadable() {
            source.unsetReadable();
            source.setReadable();
            return false;
        }
    };
    inFiber([] {
        NeverReadable restless;
        EXPECT_EQ(errorOf(waitAny({restless}, 1ms)), std::errc::timed_out);
    });
}

TEST(Idlers, AWakeUpJustAfterAPollIsNotLostUnderLoad) {
    struct Device : WaitableIdler {
        [[nodiscard]] int fd() const override { return event.get(); }
        Poll poll() override {
            if (completed) {
                completed = false;
                seen.set();
                return Poll::Worked;
            }
            completed = std::exchange(aboutToComplete, false);
            if (completed) eventfd_write(event.get(), 1);
            return Poll::Idle;
        }

        detail::Descriptor event{eventfd(0, EFD_NONBLOCK)};
        bool aboutToComplete = false;
        bool completed = false;
        Event seen;
    } device;
    const auto body = [&] {
        theReactor().registerIdler(device);
        sleepFor(1ms);
        std::vector<Doorbell> load(32);
        ASSERT_TRUE(load.back().source.waitWritable());
        device.aboutToComplete = true;
        Alarm rescue{[] {}};
        const Clock::time_point start = now();
        rescue.arm(20s);
        EXPECT_TRUE(device.seen.wait());
        EXPECT_LT(now() - start, 20s);
    };
    inFiber(body, {.spinBeforeSleep = 0s, .idlerInterval = 1h});
}

TEST(Suspension, ALateTokenEndsNoOtherWait) {
    inSimulatedTime([] {
        ResumeToken late;
        EXPECT_FALSE(late.resume());
        {
            Suspension first;
            late = first.token();
            EXPECT_EQ(errorOf(first.wait(1s)), std::errc::timed_out);
        }
        Suspension second;
        Alarm device{[&] { EXPECT_FALSE(late.resume()); }};
        device.arm(1s);
        EXPECT_EQ(errorOf(second.wait(2s)), std::errc::timed_out);
    });
}

TEST(Suspension, ItsTokenWorksOnceBeforeOrDuringTheWait) {
    ResumeToken ofAnEndedReactor;
    inSimulatedTime([&] {
        Suspension early;
        Suspension later;
        EXPECT_TRUE(early.token().resume());
        EXPECT_FALSE(early.token().resume());
        EXPECT_TRUE(early.wait());

        Alarm device{[token = later.token()] { EXPECT_TRUE(token.resume()); }};
        device.arm(2s);
        EXPECT_EQ(errorOf(later.wait(1s)), std::errc::timed_out);
        EXPECT_TRUE(later.wait(5s));
        ofAnEndedReactor = early.token();
    });
    inFiber([&] {
        const Suspension withTheSameNumber;
        EXPECT_FALSE(ofAnEndedReactor.resume());
    });
}

TEST(ManualClock, DoesNotSkipWhileAHelperWorks) {
    inSimulatedTime([] {
        const Clock::time_point start = now();
        const Fiber<void> sleeper = spawn([] { sleepFor(1h); });
        offload([] { std::this_thread::sleep_for(20ms); });
        EXPECT_TRUE(File::open("/dev/null", File::Mode::Read, 1s));
        EXPECT_EQ(now(), start);
        sleepFor(2h);
        EXPECT_EQ(now(), start + 2h);
    });
}

TEST(ManualClock, ServesOneReactorAtATime) {
    ManualClock clock;
    const auto startAnother = [&] { return messageOf([&] { inFiber([] {}, {.clock = &clock}); }); };
    inFiber([&] { EXPECT_THAT(offload(startAnother), HasSubstr("Config::clock is in use by another reactor")); },
            {.clock = &clock});
    EXPECT_EQ(startAnother(), "nothing was thrown");
}

TEST(WaitUntil, GivesUpWithAMessage) {
    EXPECT_DEATH(waitUntil([] { return false; }, "pigs fly", 1ms),
                 "deadline_test.cpp:.*gave up waiting until pigs fly");
}

} // namespace
} // namespace pinwheel::test
