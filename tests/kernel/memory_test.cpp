#include "shim.hpp"

#include <support/sockets.hpp>

namespace pinwheel::test {
namespace {

/// Calls `trial` again and again, with a run of one or three failed allocations at each place in turn, until the trial
/// ends before they come. The trial calls its argument to start the count. This thread's allocations do not fail.
void failEachAllocationInTurn(const std::function<void(const std::function<void()>& startCount)>& trial) {
    if (sanitized) GTEST_SKIP() << "the allocator is the sanitizer's";
    shim::allocationsAreExempt = true;
    const LogSink previous = setLogSink([](LogLevel, std::string_view) {});
    const AtExit restore{[&] { setLogSink(previous); }};
    for (const int run : {1, 3}) {
        shim::allocationsToFail = run;
        std::int64_t place = 0;
        for (bool failed = true; failed; ++place) {
            trial([&] { shim::allocationsUntilFailure = place; });
            failed = shim::allocationsUntilFailure.exchange(INT64_MAX) < 0;
        }
        EXPECT_GT(place, 1);
    }
}

/// False if `step` fails for want of memory.
bool attempt(const std::invocable auto& step) {
    try {
        step();
        return true;
    } catch (const std::bad_alloc&) {
        return false;
    }
}

bool getsAnAnswer(const Address& address) {
    bool answered = false;
    inFiber([&] {
        TcpStream client = TcpStream::connect(address).value();
        answered = client.writeAll("GET / HTTP/1.1\r\nHost: h\r\n\r\n") && readUpTo(client, 12) == "HTTP/1.1 200";
    });
    return answered;
}

TEST(OutOfMemory, CostsAServerOneConnectionAtMostAndItCanStillStop) {
    HttpRouter routes;
    routes.get("/", [](const HttpRequest&, HttpResponse& response) {
        (void)response.send(submitTo(1 - thisShard(), [] { return std::string(100, 'x'); }));
    });
    failEachAllocationInTurn([&](const auto& startCount) {
        Runtime runtime{unpinned(2)};
        auto server = runtime.run([&] { return std::make_unique<HttpServer>(loopback(), routes); });
        startCount();
        int lost = 0;
        for (int i = 0; i < 5; ++i) lost += getsAnAnswer(server->localAddress()) ? 0 : 1;
        EXPECT_LE(lost, shim::allocationsToFail);
        runtime.run([&] { server.reset(); });
    });
}

TEST(OutOfMemory, CostsOneCallAtMostWhenRingsAreFullAndCallsAreCancelled) {
    failEachAllocationInTurn([](const auto& startCount) {
        Runtime{unpinned(3, 2)}.run([&] {
            int ended = 0;
            std::vector<Fiber<void>> callers(8);
            for (Fiber<void>& caller : callers) {
                caller = spawn([&] {
                    attempt([] { submitTo(1, [] { submitTo(2, [] {}); }); });
                    attempt([] { (void)submitTo(2, waitForEver, 1ms); });
                    attempt([] { (void)theRuntime().submitTo(1, waitForEver, 1ms); });
                    attempt([] { (void)theRuntime().postTo(1, [] {}); });
                    ++ended;
                });
            }
            startCount();
            for (Fiber<void>& caller : callers) caller.join();
            EXPECT_EQ(ended, 8);
        });
    });
}

TEST(OutOfMemory, LosesNoWorkOfAGroupThatIsNewToTheShard) {
    const SchedulingGroup posting{"posting", 10};
    const SchedulingGroup alarming{"alarming", 10};
    failEachAllocationInTurn([&](const auto& startCount) {
        std::atomic<int> ranInOwnGroup = 0;
        Alarm alarm{alarming, [&] { ranInOwnGroup += currentGroup() == alarming; }};
        Runtime runtime{unpinned(2)}; // last, so that its threads have ended before the rest is destroyed
        const auto postAndArm = [&] {
            shim::allocationsAreExempt = true; // only shard 1 fails
            startCount();
            runIn(posting, [&] { postTo(1, [&] { ranInOwnGroup += currentGroup() == posting; }).value(); });
        };
        runtime.run(postAndArm);
        runtime.postTo(1, [&] { alarm.arm(0s); }).value();
        waitUntil([&] { return ranInOwnGroup == 2; });
    });
}

TEST(OutOfMemory, LosesNoWakeUpFromAnotherThread) {
    failEachAllocationInTurn([](const auto& startCount) {
        onShards(1, [&] {
            AwaitQueue<int> results;
            Promise<int> dropped;
            results.push(dropped.future());
            const auto ends = threadChannel<int>(1);
            Fiber<void> receiver = spawn([&] { EXPECT_EQ(errorOf(ends.second.receive()), Error::Closed); });
            yield();
            startCount();
            const auto endBoth = [&] {
                const Promise<int> last = std::move(dropped);
                ends.first.close();
            };
            while (!attempt([&] { offload(endBoth); })) {
            }
            EXPECT_EQ(errorOf(results.receive()), Error::BrokenPromise);
            receiver.join();
        });
    });
}

TEST(OutOfMemory, WhileAFailureIsReportedOrAFiberIsNamedEndsNothingElse) {
    failEachAllocationInTurn([](const auto& startCount) {
        onShards(1, [&] {
            Event over;
            const std::runtime_error failure{"the database is down"};
            oneshot([&] {
                startCount();
                attempt(
                    [&] { spawn("a fiber with a long name", [&] { throw std::runtime_error{failure}; }).detach(); });
                over.set();
            });
            EXPECT_TRUE(over.wait());
            settle();
        });
    });
}

} // namespace
} // namespace pinwheel::test
