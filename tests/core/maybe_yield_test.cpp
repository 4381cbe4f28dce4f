// How soon code that computes gives way to another scheduling group.

#include <support/groups.hpp>

#include <pinwheel/core/detail/host.hpp>

#include <sys/eventfd.h>

#include <thread>

namespace pinwheel::test {
namespace {

/// Runs 100 workers in another group. `event` is called in the middle of their work, and must lead to the end of
/// `wait`. Gives how much more work they do until then.
Duration workAfterEvent(const std::function<void()>& event, const std::function<void()>& wait) {
    Duration done{};
    Duration doneAtEvent{};
    Scope workers{SchedulingGroup{"1000 shares", 1000}};
    for (int i = 0; i < 100; ++i) {
        workers.spawn([&] {
            for (;;) {
                work(5us, done);
                if (done == 9005us) {
                    doneAtEvent = done;
                    event();
                }
                maybeYield();
            }
        });
    }
    wait();
    return done - doneAtEvent;
}

TEST(MaybeYield, GivesWayAtOnceToATimerOfAnotherGroup) {
    ManualClock clock;
    inDrivenTime([&] { EXPECT_EQ(workAfterEvent([&] { clock.advance(1s); }, [] { sleepFor(1s); }), 0ns); },
                 {.idlerInterval = 1h, .clock = &clock});
}

TEST(MaybeYield, GivesWayAtOnceToAFiberThatItHasWoken) {
    inDrivenTime([] {
        Event event;
        EXPECT_EQ(workAfterEvent([&] { event.set(); }, [&] { event.wait().value(); }), 0ns);
    });
}

TEST(MaybeYield, GivesWayAtOnceToWorkFromAnotherThread) {
    inDrivenTime([] {
        Event event;
        const auto post = [&, handle = theReactor().handle()] { handle.oneshot([&] { event.set(); }).value(); };
        EXPECT_EQ(workAfterEvent([&] { const std::jthread poster{post}; }, [&] { event.wait().value(); }), 0ns);
    });
}

TEST(MaybeYield, GivesWayToInputWithinOneShortTurn) {
    inDrivenTime(
        [] {
            const detail::Descriptor input{eventfd(0, EFD_NONBLOCK)};
            Source source = registerSource(input.get()).value();
            const Duration late =
                workAfterEvent([&] { eventfd_write(input.get(), 1); }, [&] { source.waitReadable().value(); });
            EXPECT_LE(late, 35us);
        },
        {.idlerInterval = 1h});
}

TEST(MaybeYield, GivesWayToAnIdlerWhoseGroupHasNothingElse) {
    Duration done{};
    Duration doneAtLastCall{};
    Duration longestGap{};
    Reactor reactor{withDrivenCounter()};
    reactor.registerIdleCallback([&](Duration) {
        longestGap = std::max(longestGap, done - doneAtLastCall);
        doneAtLastCall = done;
        return true;
    });
    const Fiber<void> worker = spawn(SchedulingGroup{"100 shares", 100}, [&] {
        while (done < 1ms) {
            work(5us, done);
            maybeYield();
        }
        shutdown();
    });
    reactor.run();
    EXPECT_EQ(longestGap, 30us);
}

TEST(MaybeYield, KeepsItsLongTurnWhileOtherGroupsHaveNothingHere) {
    inDrivenTime([] {
        spawn(SchedulingGroup{"been and gone", 100}, [] {}).join();
        Duration done{};
        std::optional<Duration> doneWhenOtherRan;
        const Fiber<void> other = spawn([&] { doneWhenOtherRan = done; });
        while (!doneWhenOtherRan) {
            work(5us, done);
            maybeYield();
        }
        EXPECT_EQ(doneWhenOtherRan, 250us);
    });
}

} // namespace
} // namespace pinwheel::test
