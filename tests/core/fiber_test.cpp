#include <support/support.hpp>

#include <array>
#include <ostream>
#include <thread>

namespace pinwheel::test {
namespace {

TEST(Fiber, RunGivesTheFirstFibersResult) {
    Reactor reactor;
    const int answer = reactor.run([] {
        Fiber<int> child = spawn([] {
            sleepFor(1ms);
            return 42;
        });
        yield();
        return child.join();
    });
    EXPECT_EQ(answer, 42);
    EXPECT_EQ(messageOf([&] { reactor.run([] { throw std::runtime_error{"again"}; }); }), "again");
}

TEST(Fiber, YieldTakesTurnsInOrder) {
    std::string order;
    inFiber([&] {
        const auto speak = [&](char name) {
            return spawn([&order, name] {
                for (int i = 0; i < 3; ++i) {
                    order += name;
                    yield();
                }
            });
        };
        std::array fibers{speak('a'), speak('b'), speak('c')};
        for (auto& fiber : fibers) fiber.join();
    });
    EXPECT_EQ(order, "abcabcabc");
}

TEST(Fiber, CarriesMoveOnlyAndLargeValues) {
    inFiber([] {
        EXPECT_EQ(*spawn([owned = std::make_unique<int>(7)]() mutable { return std::move(owned); }).join(), 7);
        std::array<char, 10'000> large{};
        large.back() = 'z';
        EXPECT_EQ(spawn([large] { return large; }).join().back(), 'z');
    });
}

TEST(Fiber, JoinWithADeadlineLeavesItJoinable) {
    inSimulatedTime([] {
        Fiber<int> slow = spawn([] {
            sleepFor(1h);
            return 1;
        });
        EXPECT_EQ(errorOf(slow.join(1min)), std::errc::timed_out);
        EXPECT_EQ(slow.join(2h), 1);
        EXPECT_FALSE(slow.joinable());
    });
}

TEST(Fiber, DestructorCancelsAndJoins) {
    inFiber([] {
        bool unwound = false;
        {
            const Fiber<void> endless = spawn([&] {
                const AtExit note{[&] { unwound = true; }};
                for (;;) yield();
            });
        }
        EXPECT_TRUE(unwound);
    });
}

TEST(Fiber, AnExceptionThatNobodyTakesIsLogged) {
    const CapturedLog log;
    inFiber([] {
        spawn([] { throw std::runtime_error{"lost\n"}; }).detach();
        const Fiber<void> dropped = spawn([] { throw 1; });
        yield();
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("failed: lost\\n"), HasSubstr("no std::exception")));
}

TEST(Fiber, SpawnThrowsAtTheLimitAndRecovers) {
    inFiber(
        [] {
            Fiber<void> second = spawn(yield);
            EXPECT_THAT(messageOf([] { return spawn(yield); }), HasSubstr("Config::maxFibers"));
            second.join();
            spawn(yield).join();
        },
        {.maxFibers = 2});
}

TEST(Fiber, ResumeEndsOnlyASuspension) {
    inSimulatedTime([] {
        Fiber<bool> sleeper = spawn([] {
            sleepFor(1s);
            return suspendCurrentFiber().has_value();
        });
        const FiberHandle handle = sleeper.handle();
        yield();
        EXPECT_FALSE(resumeFiber(handle));
        sleepFor(2s);
        EXPECT_TRUE(resumeFiber(handle));
        EXPECT_TRUE(sleeper.join());

        Fiber<Result<void>> successor = spawn([] { return suspendCurrentFiber(1s); }); // on the same stack
        yield();
        EXPECT_FALSE(resumeFiber(handle));
        EXPECT_EQ(errorOf(successor.join()), std::errc::timed_out);
    });
}

TEST(Fiber, AHandleOutlivesItsReactor) {
    const FiberHandle old = Reactor{}.run(currentFiber);
    inFiber([&] { EXPECT_FALSE(resumeFiber(old)); });
}

TEST(Fiber, OneThatWasNeverRunIsStillUnwound) {
    int steps = 0;
    {
        const Reactor reactor;
        spawn([&] {
            const AtExit note{[&] { ++steps; }};
            waitForEver();
        }).detach();
    }
    EXPECT_EQ(steps, 1);
}

TEST(Cancellation, IsStickyAndStaysInItsFiber) {
    inFiber([] {
        int caught = 0;
        Fiber<void> stubborn = spawn([&] {
            try {
                waitForEver();
            } catch (...) {
                ++caught;
            }
            sleepFor(1h);
        });
        yield();
        stubborn.cancel();
        EXPECT_EQ(codeOf([&] { stubborn.join(); }), std::errc::operation_canceled);
        EXPECT_EQ(caught, 1);
    });
}

TEST(Cancellation, ACompletedWaitBeatsItAndTheDeadline) {
    ManualClock clock;
    inFiber(
        [&] {
            Fiber<Result<void>> cancelled = spawn([] { return suspendCurrentFiber(); });
            Fiber<Result<void>> late = spawn([] { return suspendCurrentFiber(1s); });
            Alarm afterItsTimer{[&] { resumeFiber(late.handle()); }};
            yield();
            afterItsTimer.arm(2s);
            cancelled.cancel();
            resumeFiber(cancelled.handle());
            clock.advance(2s);
            EXPECT_TRUE(cancelled.join());
            EXPECT_TRUE(late.join());
        },
        {.clock = &clock});
}

TEST(Cancellation, IsHeldBackByAShieldAndWhileUnwinding) {
    inSimulatedTime([] {
        const Clock::time_point start = now();
        Fiber<void> fiber = spawn([] {
            const AtExit whileUnwinding{[] { sleepFor(10s); }};
            {
                const CancelShield shield;
                EXPECT_EQ(errorOf(suspendCurrentFiber(1s)), std::errc::timed_out);
                EXPECT_FALSE(isCancelled());
            }
            sleepFor(100s);
        });
        yield();
        fiber.cancel();
        EXPECT_EQ(codeOf([&] { fiber.join(); }), std::errc::operation_canceled);
        EXPECT_EQ(now() - start, 11s);
    });
}

TEST(Cancellation, AStopGetsPastCatchAllsAndStreams) {
    struct WaitingBuffer : std::streambuf {
        int overflow(int /*character*/) override {
            waitForEver();
            return 0;
        }
    };
    int destroyed = 0;
    inFiber([&] {
        spawn([&] {
            const AtExit note{[&] { ++destroyed; }};
            WaitingBuffer buffer;
            std::ostream{&buffer} << "swallows what the buffer throws";
            waitForEver();
        }).detach();
        yield();
    });
    EXPECT_EQ(destroyed, 1);
}

TEST(Cancellation, CleanUpDuringAStopCanUseNewFibers) {
    int result = 0;
    inFiber([&] {
        spawn([&] {
            const AtExit cleanUp{[&] {
                spawn(waitForEver).detach(); // must not hold up the stop
                Fiber<int> child = spawn([] {
                    sleepFor(1ms);
                    return 5;
                });
                result = child.join();
            }};
            waitForEver();
        }).detach();
    });
    EXPECT_EQ(result, 5);
}

TEST(ExceptionState, EachFiberRethrowsItsOwn) {
    inFiber([] {
        const auto rethrowAfter = [](const char* text, int yields) {
            return spawn([=] {
                try {
                    throw std::runtime_error{text};
                } catch (...) {
                    for (int i = 0; i < yields; ++i) yield();
                    throw;
                }
            });
        };
        Fiber<void> first = rethrowAfter("first", 1);
        Fiber<void> second = rethrowAfter("second", 3);
        EXPECT_EQ(messageOf([&] { first.join(); }), "first");
        EXPECT_EQ(messageOf([&] { second.join(); }), "second");
    });
}

TEST(ExceptionState, AnotherFibersUnwindingDoesNotCount) {
    inFiber([] {
        Fiber<void> unwinding = spawn([] {
            const AtExit parked{[] {
                yield();
                EXPECT_EQ(std::uncaught_exceptions(), 1);
            }};
            throw std::runtime_error{"thrown"};
        });
        yield();
        EXPECT_EQ(std::uncaught_exceptions(), 0);
        EXPECT_EQ(messageOf([&] { unwinding.join(); }), "thrown");
    });
    EXPECT_EQ(std::uncaught_exceptions(), 0);
}

TEST(Reactor, RefusesBadSettingsAndASecondOfItsKind) {
    EXPECT_THAT(messageOf([] { Reactor{{.stackSize = 100}}; }), HasSubstr("stackSize is 100"));
    const Reactor first;
    EXPECT_THAT(messageOf([] { Reactor{}; }), HasSubstr("has a reactor already"));
}

TEST(Misuse, SaysWhatWasDoneAndWhere) {
    EXPECT_DEATH(yield(), "yield was called on a thread that has no reactor");
    const auto waitInATimer = [] {
        Alarm alarm{[] { sleepFor(1ms); }};
        alarm.arm(0ms);
        waitForEver();
    };
    EXPECT_DEATH(inFiber(waitInATimer), "sleepFor.* may wait, but was called outside a fiber .in timer callback");
    const auto cancelFromAfar = [] { std::jthread{[handle = currentFiber()] { handle.cancel(); }}; };
    EXPECT_DEATH(inFiber(cancelFromAfar), "cancel was used on an object that belongs to another shard");
}

} // namespace
} // namespace pinwheel::test
