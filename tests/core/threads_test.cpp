#include <support/support.hpp>

#include <sys/syscall.h>

#include <atomic>
#include <set>
#include <thread>

namespace pinwheel::test {
namespace {

template <typename Ends>
void expectCloseAndMoveOnlyValues(Ends ends) {
    auto& [sender, receiver] = ends;
    EXPECT_TRUE(sender.send(std::make_unique<int>(1)));
    auto refused = std::make_unique<int>(2);
    // NOLINTBEGIN(bugprone-use-after-move): a send that fails moves nothing
    EXPECT_EQ(sender.trySend(std::move(refused)), false);
    EXPECT_EQ(errorOf(sender.send(std::move(refused), 1ms)), std::errc::timed_out);
    Fiber<std::error_code> blocked = spawn([&] { return errorOf(sender.send(std::move(refused))); });
    yield();
    receiver.close();
    EXPECT_EQ(blocked.join(), Error::Closed);
    EXPECT_NE(refused, nullptr);
    // NOLINTEND(bugprone-use-after-move)
    EXPECT_EQ(*receiver.receive().value(), 1);
    EXPECT_EQ(errorOf(receiver.receive()), Error::Closed);
    EXPECT_EQ(errorOf(receiver.tryReceive()), Error::Closed);
}

TEST(Channel, BothKindsCloseAndCarryMoveOnlyValues) {
    inFiber([] {
        expectCloseAndMoveOnlyValues(channel<std::unique_ptr<int>>(1));
        expectCloseAndMoveOnlyValues(threadChannel<std::unique_ptr<int>>(1));
        EXPECT_THAT(messageOf([] { return channel<int>(0); }), HasSubstr("at least 1"));
    });
}

TEST(Channel, ClosesWhenTheLastSenderGoes) {
    inFiber([] {
        auto [sender, receiver] = channel<int>(1);
        const Fiber<void> copy = spawn([sender] { sender.send(1).value(); });
        sender = {};
        EXPECT_EQ(receiver.receive(), 1);
        EXPECT_EQ(errorOf(receiver.receive()), Error::Closed);
    });
}

TEST(ThreadChannel, CarriesEverythingInOrderFromThreadsAndOtherReactors) {
    constexpr int count = scaled(20'000);
    auto [sender, receiver] = threadChannel<std::pair<unsigned, int>>(2);
    std::vector<std::jthread> threads;
    for (unsigned who = 0; who < 4; ++who) {
        threads.emplace_back([who, sender] {
            const auto sendAll = [&] {
                for (int i = 0; i < count; ++i) sender.send({who, i}).value();
            };
            if (who % 2 == 0) {
                sendAll();
            } else {
                inFiber(sendAll);
            }
        });
    }
    sender = {};
    std::array<int, 4> next{};
    inFiber([&] {
        while (const auto value = receiver.receive()) ASSERT_EQ(value->second, next[value->first]++);
    });
    EXPECT_THAT(next, testing::Each(count));
}

TEST(Future, IsFulfilledOrBrokenFromAnyThread) {
    inFiber([] {
        Promise<std::string> kept;
        Promise<> dropped;
        Future<std::string> value = kept.future();
        Future<> nothing = dropped.future();
        EXPECT_EQ(errorOf(value.receive(1ms)), std::errc::timed_out);
        const std::jthread other{
            [kept = std::move(kept), dropped = std::move(dropped)]() mutable { kept.setValue("kept"); }};
        EXPECT_EQ(value.receive(), "kept");
        EXPECT_EQ(errorOf(value.receive()), Error::Closed);
        EXPECT_EQ(errorOf(nothing.receive()), Error::BrokenPromise);
    });
}

TEST(AwaitQueue, GivesResultsAsTheyComplete) {
    inFiber([] {
        std::array<Promise<int>, 4> promises;
        AwaitQueue<int> queue;
        promises[3].setValue(3);
        for (auto& promise : promises) queue.push(promise.future());
        promises[1].setValue(1);
        promises[2] = {};
        const std::jthread other{[&] { promises[0].setValue(0); }};
        EXPECT_EQ(queue.receive(), 3);
        EXPECT_EQ(queue.receive(), 1);
        EXPECT_EQ(errorOf(queue.receive()), Error::BrokenPromise);
        EXPECT_EQ(queue.receive(), 0);
        EXPECT_EQ(queue.tryReceive().value(), std::nullopt);
    });
}

TEST(Offload, UsesABoundedPoolStartedOnDemand) {
    std::jthread{[] {}}.join(); // a sanitizer starts a thread of its own with the first
    const std::size_t before = entriesIn("/proc/self/task");
    inFiber(
        [&] {
            EXPECT_LE(entriesIn("/proc/self/task"), before);
            std::vector<Fiber<std::thread::id>> callers(20);
            for (auto& caller : callers) {
                caller = spawn([] {
                    return offload([] {
                        std::this_thread::sleep_for(1ms);
                        return std::this_thread::get_id();
                    });
                });
            }
            std::set<std::thread::id> used;
            for (auto& caller : callers) used.insert(caller.join());
            EXPECT_LE(used.size(), 2U);
            EXPECT_FALSE(used.contains(std::this_thread::get_id()));
            EXPECT_EQ(messageOf([] { offload([] { throw std::runtime_error{"there"}; }); }), "there");
        },
        {.offloadThreads = 2});
}

TEST(Offload, WithdrawsWhatHasNotStartedAndWaitsForWhatHas) {
    inFiber(
        [] {
            std::atomic<int> stage = 0;
            Fiber<int> running = spawn([&] {
                return offload([&] {
                    stage = 1;
                    waitUntil([&] { return stage == 2; });
                    return 5;
                });
            });
            waitUntil([&] { return stage == 1; });
            Fiber<void> queued = spawn([&] { offload([&] { stage = -1; }); });
            EXPECT_EQ(errorOf(offload([&] { stage = -1; }, 1ms)), std::errc::timed_out);
            running.cancel();
            queued.cancel();
            EXPECT_EQ(codeOf([&] { queued.join(); }), std::errc::operation_canceled);
            stage = 2;
            EXPECT_EQ(running.join(), 5);
            EXPECT_EQ(offload([&] { return stage.load(); }), 2);
        },
        {.offloadThreads = 1});
}

TEST(Signals, ArriveAsEventsAndAreThenGivenBack) {
    inFiber([] {
        Signals signals{SIGUSR1, SIGHUP};
        EXPECT_THAT(messageOf([] { Signals{SIGHUP}; }), HasSubstr("received elsewhere"));
        EXPECT_THAT(messageOf([] { Signals{SIGKILL}; }), HasSubstr("not a signal that can be caught"));
        std::jthread{[] { (void)std::raise(SIGHUP); }}.join();
        EXPECT_EQ(waitAny({signals}), 0U);
        EXPECT_EQ(signals.receive(), SIGHUP);
        EXPECT_EQ(errorOf(waitAny({signals}, 1ms)), std::errc::timed_out);
    });
    EXPECT_EQ(std::signal(SIGUSR1, SIG_DFL), SIG_DFL);
}

TEST(Channels, DropWhatNobodyCanReceive) {
    const auto check = [](auto ends) {
        Promise<int> promise;
        Future<int> reply = promise.future();
        EXPECT_TRUE(ends.first.send(std::move(promise)));
        ends.second = {};
        EXPECT_EQ(errorOf(reply.receive()), Error::BrokenPromise);
    };
    inFiber([&] {
        check(channel<Promise<int>>(1));
        check(threadChannel<Promise<int>>(1));
    });
}

} // namespace
} // namespace pinwheel::test
