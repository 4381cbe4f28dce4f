#include <support/support.hpp>

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>

namespace pinwheel::test {
namespace {

/// What `waitFor` gives when the object is destroyed under it.
template <typename T, typename Wait>
std::error_code errorWhenDestroyed(std::unique_ptr<T> object, Wait waitFor) {
    Fiber<std::error_code> waiter = spawn([&] { return errorOf(waitFor(*object)); });
    yield();
    object.reset();
    return waiter.join();
}

TEST(Destruction, GivesWaitersAnError) {
    using std::make_unique;
    inFiber([] {
        EXPECT_EQ(errorWhenDestroyed(make_unique<Event>(), [](Event& it) { return it.wait(); }), Error::Closed);
        EXPECT_EQ(errorWhenDestroyed(make_unique<Event>(), [](Event& it) { return it.wait(1h); }), Error::Closed);
        EXPECT_EQ(errorWhenDestroyed(make_unique<Event>(), [](Event& it) { return waitAny({it}); }), Error::Closed);
        EXPECT_EQ(errorWhenDestroyed(make_unique<Latch>(1), [](Latch& it) { return it.wait(); }), Error::Closed);
        EXPECT_EQ(errorWhenDestroyed(make_unique<Semaphore>(0), [](Semaphore& it) { return it.acquire(); }),
                  Error::Closed);
        EXPECT_EQ(errorWhenDestroyed(make_unique<Timer>(Timer::once(1h)), [](Timer& it) { return it.receive(); }),
                  Error::Closed);
        EXPECT_EQ(
            errorWhenDestroyed(make_unique<Source>(Source::inMemory()), [](Source& it) { return it.waitReadable(); }),
            Error::Closed);

        const auto waitInVain = [](ConditionVariable& it) {
            Mutex mutex;
            std::unique_lock lock{mutex};
            return it.wait(lock, [] { return false; });
        };
        EXPECT_EQ(errorWhenDestroyed(make_unique<ConditionVariable>(), waitInVain), Error::Closed);
    });
}

TEST(Destruction, OfAMutexMakesLockThrow) {
    inFiber([] {
        auto mutex = std::make_unique<Mutex>();
        mutex->lock();
        const auto lock = [](Mutex& it) { return Result<void>{failure(codeOf([&] { it.lock(); }))}; };
        EXPECT_EQ(errorWhenDestroyed(std::move(mutex), lock), Error::Closed);
    });
}

TEST(Destruction, AfterASetLeavesTheSuccessAndAClosedSourceIsReady) {
    inFiber([] {
        std::optional<Event> event{std::in_place};
        Source source = Source::inMemory();
        Fiber<bool> waiter = spawn([&] { return event->wait() && waitAny({source}) == 0U; });
        yield();
        event->set();
        event.reset();
        yield();
        source.close();
        EXPECT_TRUE(waiter.join());
    });
}

/// A local whose destructor takes a while.
struct SlowToEnd {
    ~SlowToEnd() {
        sleepFor(1s);
        *ended = true;
    }
    bool* ended = nullptr;
};

TEST(FiberLocals, AreGoneWhenAScopeIsJoined) {
    inSimulatedTime([] {
        const FiberLocal<SlowToEnd> local;
        bool ended = false;
        Scope scope;
        scope.spawn([&] { local->ended = &ended; });
        EXPECT_TRUE(scope.join());
        EXPECT_TRUE(ended);
    });
}

TEST(Assignment, ToATimerOrAReceiverLeavesItsWaitersWaitingForTheNewOne) {
    inSimulatedTime([] {
        Timer timer = Timer::once(1h);
        auto [sender, receiver] = threadChannel<int>(1);
        Scope waiters;
        waiters.spawn([&] { return timer.receive(); });
        for (int i = 0; i < 3; ++i) waiters.spawn([&, &watched = receiver] { return waitAny({watched, timer}); });
        yield();
        std::tie(sender, receiver) = threadChannel<int>(1);
        timer = Timer::once(1s);
        EXPECT_TRUE(waiters.join(2s));
    });
}

/// It can only be copied, and one copy throws.
struct Brittle {
    explicit Brittle(int& itsCopiesLeft) : copiesLeft{&itsCopiesLeft} {}
    Brittle(const Brittle& other) : copiesLeft{other.copiesLeft} {
        --*copiesLeft;
        if (*copiesLeft == -1) throw std::bad_alloc{};
    }
    int* copiesLeft;
};

TEST(ThrowingValues, LeaveAPromiseUnfulfilled) {
    inFiber([] {
        for (const int failingCopy : {0, 1}) {
            int copiesLeft = failingCopy;
            std::optional<Promise<Brittle>> promise{std::in_place};
            Future<Brittle> future = promise->future();
            EXPECT_THROW(promise->setValue(Brittle{copiesLeft}), std::bad_alloc);
            promise.reset();
            EXPECT_EQ(errorOf(future.receive(0s)), Error::BrokenPromise);
        }
    });
}

TEST(ThrowingValues, CostOnlyTheSendThatTheyBelongTo) {
    inSimulatedTime([] {
        int plenty = 1000;
        int none = 0;
        const auto ends = channel<Brittle>(1);
        ASSERT_TRUE(ends.first.send(Brittle{plenty}));
        Fiber<void> unlucky = spawn([&] { EXPECT_THROW((void)ends.first.send(Brittle{none}), std::bad_alloc); });
        Fiber<void> lucky = spawn([&] { EXPECT_TRUE(ends.first.send(Brittle{plenty})); });
        yield();
        EXPECT_TRUE(ends.second.receive(1s));
        EXPECT_TRUE(ends.second.receive(1s));
        unlucky.join();
        lucky.join();
    });
}

TEST(Stop, DoesNotVisitEveryFiberOnEachTurn) {
    // One fiber's record is made unreadable during the stop, so a visit would crash.
    Event over;
    const auto body = [&] {
        const auto startCall = [&](auto function) -> detail::FiberControl& {
            detail::startFiber(function, {.stopRole = detail::StopRole::Delegated});
            return detail::thisFiberPool->fibers().back();
        };
        const auto waitUntilOver = [&] { (void)over.wait(); };
        startCall(waitUntilOver);
        detail::FiberControl& middle = startCall(waitUntilOver);
        startCall(waitUntilOver);
        startCall([&, record = &middle] {
            const auto pageSize = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
            void* page = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(record) / pageSize * pageSize);
            sleepFor(1s); // the stop has begun, and the first fiber has ended
            EXPECT_EQ(mprotect(page, pageSize, PROT_NONE), 0);
            sleepFor(1s);
            EXPECT_EQ(mprotect(page, pageSize, PROT_READ | PROT_WRITE), 0);
            over.set();
        });
    };
    inSimulatedTime(body);
}

TEST(Exit, FromAFiberOrAHelperOfAStaticReactorGivesItsStatus) {
    skipLeakCheckInChildren();
    const auto run = [](void (*body)()) {
        static Reactor reactor;
        reactor.run(body);
    };
    // NOLINTBEGIN(concurrency-mt-unsafe): that is what is tested
    EXPECT_EXIT(run([] { std::exit(3); }), testing::ExitedWithCode(3), "");
    EXPECT_EXIT(run([] { offload([] { std::exit(4); }); }), testing::ExitedWithCode(4), "");
    // NOLINTEND(concurrency-mt-unsafe)
}

TEST(Signals, ForAForkedChildAreItsOwn) {
    inFiber([] {
        Signals signals{SIGTERM};
        const pid_t child = fork();
        if (child == 0) {
            (void)raise(SIGTERM);
            _exit(0);
        }
        int status = 0;
        ASSERT_EQ(waitpid(child, &status, 0), child);
        EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
        EXPECT_EQ(signals.tryReceive().value(), std::nullopt);
        (void)raise(SIGTERM);
        EXPECT_EQ(signals.receive(), SIGTERM);
    });
}

} // namespace
} // namespace pinwheel::test
