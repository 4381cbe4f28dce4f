#include <support/support.hpp>

#include <pinwheel/core/call_once.hpp>
#include <pinwheel/core/detail/platform/threads.hpp>
#include <pinwheel/core/helper_cpus.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

namespace pinwheel::test {
namespace {

TEST(CallOnce, RunsAFunctionThatWaitsOnceForAllFibersAndThreads) {
    OnceFlag flag;
    int runs = 0;
    const auto use = [&] {
        callOnce(flag, [&] {
            if (detail::thisScheduler != nullptr) {
                sleepFor(5ms);
            } else {
                std::this_thread::sleep_for(5ms);
            }
            ++runs;
        });
        EXPECT_EQ(runs, 1);
    };
    const auto useFromManyFibers = [&] {
        inFiber([&] {
            Scope users;
            for (int i = 0; i < 20; ++i) users.spawn(use);
            EXPECT_TRUE(users.join());
        });
    };
    const std::array threads{std::jthread{useFromManyFibers}, std::jthread{useFromManyFibers}, std::jthread{use}};
}

TEST(CallOnce, LetsTheNextCallerTryAfterACancellation) {
    inSimulatedTime([] {
        OnceFlag flag;
        Fiber<void> first = spawn([&] { callOnce(flag, waitForEver); });
        yield();
        EXPECT_EQ(errorOf(callOnce(flag, [] { FAIL(); }, 1s)), std::errc::timed_out);
        bool ran = false;
        Fiber<void> second = spawn([&] { callOnce(flag, [&] { ran = true; }); });
        yield();
        first.cancel();
        second.join();
        EXPECT_TRUE(ran);
    });
}

TEST(CallOnce, FromItsOwnFunctionIsMisuse) {
    OnceFlag flag;
    EXPECT_DEATH(callOnce(flag, [&] { callOnce(flag, [] {}); }), "callOnce was called by its own function");
}

TEST(HelperCpus, AreInheritedByThreadsAndChildrenAndTheShardGetsItsOwnBack) {
    const std::vector<unsigned> all = detail::processCpus();
    const std::vector own{all.front()};
    std::jthread{[&] {
        ASSERT_TRUE(detail::confineThisThread(own));
        inFiber([&] {
            withHelperCpus([&] { return std::jthread{[&] { EXPECT_EQ(detail::thisThreadsCpus(), all); }}; }).join();
            const pid_t child = withHelperCpus(fork);
            if (child == 0) _exit(detail::thisThreadsCpus() == all ? 0 : 1);
            int status = -1;
            waitpid(child, &status, 0);
            EXPECT_EQ(status, 0);
            EXPECT_EQ(detail::thisThreadsCpus(), own);
        });
    }};
}

TEST(Misuse, WithoutAReactorMentionsPlugIns) { EXPECT_DEATH(yield(), "has no reactor.*dlopen.*-rdynamic"); }

TEST(FiberNames, AreNotCutAtANul) {
    inFiber([] {
        const Fiber<void> fiber = spawn(std::string{"a\0b", 3}, waitForEver);
        EXPECT_EQ(fiber.handle().name(), "a\\x00b");
    });
}

} // namespace
} // namespace pinwheel::test
