#include "shim.hpp"

#include <support/sockets.hpp>

#include <thread>

namespace pinwheel::test {
namespace {

std::atomic<int> lookUpsBegun = 0;
std::atomic<bool> resolverAnswers = false;

std::vector<Address> answerOnlyWhenLet(std::string_view) {
    ++lookUpsBegun;
    resolverAnswers.wait(false);
    return {};
}

TEST(LookUps, ThatHangHoldUpNeitherFilesNorTheEndAndTheRestNeverStart) {
    lookUpsBegun = 0;
    resolverAnswers = false;
    shim::resolver = answerOnlyWhenLet;
    inFiber([] {
        Scope callers;
        for (int i = 0; i < 20; ++i) callers.spawn([] { return resolve("hangs.test:80"); });
        waitUntil([] { return lookUpsBegun == 4; }, "every thread for look-ups is taken");
        EXPECT_TRUE(File::open("/dev/null"));
    });

    const std::size_t threads = entriesIn("/proc/self/task");
    resolverAnswers = true;
    resolverAnswers.notify_all();
    waitUntil([&] { return entriesIn("/proc/self/task") <= threads - 4; }, "the abandoned threads have ended");
    EXPECT_EQ(lookUpsBegun, 4);
}

TEST(LookUps, ThatWereGivenUpBeforeTheyStartedAreDropped) {
    lookUpsBegun = 0;
    resolverAnswers = false;
    shim::resolver = answerOnlyWhenLet;
    const auto body = [] {
        const Fiber<void> first = spawn([] { (void)resolve("hangs.test:80"); });
        waitUntil([] { return lookUpsBegun == 1; });
        EXPECT_EQ(errorOf(resolve("queued.test:80", 1ms)), std::errc::timed_out);
        resolverAnswers = true;
        resolverAnswers.notify_all();
        EXPECT_FALSE(resolve("last.test:80"));
        EXPECT_EQ(lookUpsBegun, 2);
    };
    inFiber(body, {.offloadThreads = 1});
}

TEST(LookUps, KeepAManualClockFromSkipping) {
    shim::resolver = [](std::string_view) {
        std::this_thread::sleep_for(20ms);
        return std::vector{loopback()};
    };
    inSimulatedTime([] { EXPECT_TRUE(resolve("slow.test:80", 1s)); });
}

std::vector<Address> silentThenOpen;

TEST(Connect, ByNameLeavesTimeForTheNextAddressUnderAnyKindOfDeadline) {
    inSimulatedTime([] {
        const TcpListener open = TcpListener::listen(loopback()).value();
        const SilentListener silent;
        silentThenOpen = {silent.localAddress(), open.localAddress()};
        shim::resolver = [](std::string_view) { return silentThenOpen; };

        const auto connect = [](Deadline deadline) { return TcpStream::connect("two.test:80", deadline); };
        EXPECT_TRUE(connect(2s));
        EXPECT_TRUE(withTimeout(2s, [&] { return connect({}); }));
        EXPECT_TRUE(withTimeout(2s, [&] { return connect(1h); }));
        EXPECT_TRUE(withTimeout(2s, [&] { return withTimeout(1h, [&] { return connect({}); }); }));
    });
}

} // namespace
} // namespace pinwheel::test
