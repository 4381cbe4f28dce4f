#include <support/support.hpp>

#include <shared_mutex>

namespace pinwheel::test {
namespace {

TEST(Mutex, IsFirstComeFirstServedAndNoCancellationPoint) {
    inSimulatedTime([] {
        Mutex mutex;
        std::string order;
        std::vector<Fiber<void>> fibers;
        mutex.lock();
        for (const char name : {'a', 'b', 'c'}) {
            fibers.push_back(spawn([&, name] {
                const std::lock_guard lock{mutex};
                order += name;
            }));
        }
        yield();
        fibers[1].cancel();
        EXPECT_EQ(errorOf(mutex.lock(1s)), std::errc::timed_out);
        mutex.unlock();
        EXPECT_FALSE(mutex.try_lock());
        const std::lock_guard lock{mutex};
        EXPECT_EQ(order, "abc");
    });
}

TEST(SharedMutex, ReadersShareButDoNotOvertakeAWriter) {
    inSimulatedTime([] {
        SharedMutex mutex;
        const Clock::time_point start = now();
        const auto holder = [&]<template <typename> typename Lock>() {
            return spawn([&] {
                const Lock<SharedMutex> lock{mutex};
                sleepFor(1s);
                return now() - start;
            });
        };
        std::array fibers{holder.operator()<std::shared_lock>(), holder.operator()<std::shared_lock>(),
                          holder.operator()<std::lock_guard>(), holder.operator()<std::shared_lock>()};
        EXPECT_THAT((std::array{fibers[0].join(), fibers[1].join(), fibers[2].join(), fibers[3].join()}),
                    ElementsAre(1s, 1s, 2s, 3s));
    });
}

TEST(ConditionVariable, HasTheLockAgainHoweverAWaitEnds) {
    inSimulatedTime([] {
        Mutex mutex;
        ConditionVariable changed;
        int value = 0;
        const auto waiter = [&](Deadline deadline) {
            return spawn([&, deadline] {
                std::unique_lock lock{mutex};
                const AtExit check{[&] { EXPECT_TRUE(lock.owns_lock()); }};
                return errorOf(changed.wait(lock, [&] { return value == 2; }, deadline));
            });
        };
        std::array waiters{waiter({}), waiter(1s), waiter({})};
        sleepFor(2s);
        waiters[2].cancel();
        yield(); // or the notification would beat the cancellation
        value = 1;
        changed.notifyAll();
        yield(); // the first waiter wakes, and must wait again
        value = 2;
        changed.notifyOne();
        EXPECT_EQ(waiters[0].join(), std::error_code{});
        EXPECT_EQ(waiters[1].join(), std::errc::timed_out);
        EXPECT_EQ(codeOf([&] { return waiters[2].join(); }), std::errc::operation_canceled);
    });
}

TEST(Semaphore, IsASourceAndASharedMutexCanBeTried) {
    inFiber([] {
        Semaphore semaphore{0};
        const Fiber<void> releaser = spawn([&] { semaphore.release(); });
        EXPECT_EQ(waitAny({semaphore}).value(), 0U);
        SharedMutex mutex;
        EXPECT_TRUE(mutex.try_lock_shared() && !mutex.try_lock());
    });
}

TEST(Semaphore, CancellingTheFirstInLineStrandsNobody) {
    inFiber([] {
        Semaphore semaphore{0};
        int finished = 0;
        const auto use = [&] {
            const std::lock_guard permit{semaphore};
            ++finished;
        };
        std::array fibers{spawn(use), spawn(use), spawn(use)};
        yield();
        semaphore.release();
        fibers[0].cancel();
        settle();
        EXPECT_EQ(finished, 3);
        EXPECT_EQ(semaphore.available(), 1U);
    });
}

TEST(Event, AndLatchReleaseAllTheirWaiters) {
    inSimulatedTime([] {
        Event event;
        Latch latch{2};
        const auto relay = [&] {
            event.wait().value();
            latch.countDown();
        };
        const std::array fibers{spawn(relay), spawn(relay)};
        EXPECT_EQ(errorOf(latch.wait(1s)), std::errc::timed_out);
        event.set();
        event.reset();
        EXPECT_TRUE(latch.wait());
        EXPECT_FALSE(event.tryWait());
    });
}

TEST(Scope, JoinsChildrenAndTheirChildren) {
    inSimulatedTime([] {
        int done = 0;
        Scope scope;
        scope.spawn([&] {
            sleepFor(1s);
            scope.spawn([&] {
                sleepFor(1s);
                ++done;
            });
        });
        EXPECT_EQ(errorOf(scope.join(1500ms)), std::errc::timed_out);
        EXPECT_TRUE(scope.join());
        EXPECT_EQ(done, 1);
    });
}

TEST(Scope, TheFirstFailureCancelsTheOthersAndComesOut) {
    inSimulatedTime([] {
        Scope scope;
        scope.spawn(waitForEver);
        scope.spawn([]() -> Result<int> {
            sleepFor(1s);
            return failure(Error::Closed);
        });
        EXPECT_EQ(errorOf(scope.join()), Error::Closed);

        scope.spawn([] { throw std::runtime_error{"first"}; });
        yield();
        scope.spawn(waitForEver);
        EXPECT_EQ(messageOf([&] { return scope.join(); }), "first");
    });
}

TEST(Scope, ItsDestructorCancelsWaitsAndReports) {
    const CapturedLog log;
    inFiber([] {
        Scope scope;
        scope.spawn(waitForEver);
        scope.spawn([] { throw std::runtime_error{"unseen"}; });
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("unseen")));
}

TEST(WithTimeout, GivesOneFlatResultAndClearsItsOwnCancellation) {
    inSimulatedTime([] {
        EXPECT_EQ(errorOf(withTimeout(1s, waitForEver)), std::errc::timed_out);
        const auto inTime = [] {
            sleepFor(1s);
            return 3;
        };
        EXPECT_EQ(withTimeout(2s, inTime), 3);
        const Result<int> flat = withTimeout(1s, []() -> Result<int> { return failure(Error::Closed); });
        EXPECT_EQ(errorOf(flat), Error::Closed);
    });
}

TEST(WithTimeout, Nests) {
    inSimulatedTime([] {
        for (const Duration inner : {1s, 2s, 3s}) {
            bool innerReturned = false;
            const Result<void> outer = withTimeout(2s, [&] { innerReturned = !withTimeout(inner, waitForEver); });
            EXPECT_EQ(innerReturned, inner < 2s);
            EXPECT_EQ(outer.has_value(), inner < 2s);
        }
    });
}

TEST(WithTimeout, FiresInsideAShieldAndWhileUnwinding) {
    inSimulatedTime([] {
        int timeouts = 0;
        const auto attempt = [&] { timeouts += withTimeout(1s, waitForEver) ? 0 : 1; };
        Fiber<void> fiber = spawn([&] {
            const AtExit unwinding{attempt};
            {
                const CancelShield shield;
                attempt();
            }
            attempt(); // the fiber's own cancellation passes through
        });
        fiber.cancel();
        EXPECT_EQ(codeOf([&] { fiber.join(); }), std::errc::operation_canceled);
        EXPECT_EQ(timeouts, 2);
    });
}

TEST(WaitAny, GivesTheFirstReadableSourceAndTakesNothing) {
    inSimulatedTime([] {
        auto [sender, receiver] = channel<int>(1);
        Timer timer = Timer::once(5s);
        Event event;
        EXPECT_EQ(errorOf(waitAny({receiver, timer, event}, 1s)), std::errc::timed_out);
        EXPECT_EQ(waitAny({receiver, timer, event}), 1U);
        EXPECT_EQ(timer.receive(), now());
        EXPECT_EQ(errorOf(timer.receive()), Error::Closed);
        const Fiber<void> later = spawn([&] {
            sleepFor(1s);
            sender.send(7).value();
        });
        EXPECT_EQ(waitAny({event, receiver}), 1U);
        EXPECT_EQ(receiver.receive(), 7);
    });
}

TEST(FiberLocal, IsSeparateAndEndsWithItsFiber) {
    const FiberLocal<std::shared_ptr<int>> local;
    const auto token = std::make_shared<int>();
    inFiber([&] {
        Fiber<void> other = spawn([&] {
            *local = token;
            yield();
        });
        yield();
        EXPECT_EQ(*local, nullptr);
        EXPECT_EQ(token.use_count(), 2);
        other.join();
        EXPECT_EQ(token.use_count(), 1);
    });
}

TEST(FiberName, AppearsInReports) {
    const CapturedLog log;
    inFiber([] {
        EXPECT_EQ(spawn("given", [] { return currentFiber().name(); }).join(), "given");
        spawn([] {
            currentFiber().setName("renamed");
            throw std::runtime_error{"no"};
        }).detach();
    });
    EXPECT_THAT(log.lines(), ElementsAre("fiber \"renamed\" failed: no"));
}

TEST(MaybeYield, LetsTimersFireAndCancellationIn) {
    inFiber([] {
        const auto compute = [] {
            for (;;) maybeYield();
        };
        EXPECT_EQ(errorOf(withTimeout(5ms, compute)), std::errc::timed_out);
    });
}

TEST(NoSwitchGuard, CatchesAWait) {
    const auto waitInside = [] {
        const NoSwitchGuard guard;
        yield();
    };
    EXPECT_DEATH(inFiber(waitInside), "yield may wait, but was called where the fiber must not switch");
}

} // namespace
} // namespace pinwheel::test
