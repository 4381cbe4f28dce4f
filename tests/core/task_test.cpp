#include <support/support.hpp>

#include <thread>

namespace pinwheel::test {
namespace {

template <std::invocable F>
struct Ticker {
    F tick;
};

/// A task that asks the sources in `asks`, then says that it would block.
struct Asker {
    std::vector<Source*>& asks;
    int& ticks;

    Result<Tick> tick() {
        ++ticks;
        for (const Source* source : asks) (void)source->isReadable();
        return Tick::WouldBlock;
    }
};

class TheRule : public testing::Test {
protected:
    Reactor reactor;
    Source a = Source::inMemory();
    Source b = Source::inMemory();
    std::vector<Source*> asks;
    int ticks = 0;

    int ticksWhileSettling() {
        ticks = 0;
        settle();
        return ticks;
    }
};

TEST_F(TheRule, ATaskThatUsedNoSourceRunsAgain) {
    schedule(Asker{asks, ticks});
    reactor.run([&] { EXPECT_EQ(ticksWhileSettling(), 200); });
}

TEST_F(TheRule, ATaskThatFoundASourceReadyRunsAgain) {
    asks = {&a, &b};
    b.setReadable();
    schedule(Asker{asks, ticks});
    reactor.run([&] { EXPECT_EQ(ticksWhileSettling(), 200); });
}

TEST_F(TheRule, ATaskThatFoundNoneReadySleepsUntilOneOfThoseIs) {
    asks = {&a, &b, &a};
    Source unrelated = Source::inMemory();
    reactor.run([&] {
        schedule(Asker{asks, ticks});
        EXPECT_EQ(ticksWhileSettling(), 1);
        unrelated.setReadable();
        a.setWritable();
        EXPECT_EQ(ticksWhileSettling(), 0);
        for (Source* source : {&b, &a}) {
            source->setReadable();
            source->unsetReadable();
            EXPECT_EQ(ticksWhileSettling(), 1);
        }
    });
    EXPECT_EQ(ticks, 1); // a stop gives a sleeping task no tick
}

TEST_F(TheRule, SourcesOfEarlierTicksAreForgotten) {
    asks = {&a, &b};
    reactor.run([&] {
        schedule(Asker{asks, ticks});
        settle();
        asks = {&b};
        b.setReadable();
        b.unsetReadable();
        EXPECT_EQ(ticksWhileSettling(), 1);
        a.setReadable();
        EXPECT_EQ(ticksWhileSettling(), 0);
    });
}

TEST_F(TheRule, ASourceThatChangesLaterInTheSameTickIsNotMissed) {
    reactor.run([&] {
        schedule(Ticker{[&] {
            ++ticks;
            if (ticks == 3) return Tick::Final;
            if (ticks == 1) {
                EXPECT_FALSE(a.isReadable());
                a.setReadable();
            } else {
                EXPECT_FALSE(b.isReadable());
                b.close();
            }
            return Tick::WouldBlock;
        }});
        EXPECT_EQ(ticksWhileSettling(), 3);
    });
}

TEST(Task, EndsOnFinalOnAnErrorAndOnAnException) {
    std::vector<std::string> reports;
    const auto token = std::make_shared<int>();
    const auto report = [&](const std::exception_ptr& error, std::string_view origin) {
        EXPECT_THAT(origin, testing::StartsWith("task "));
        reports.push_back(messageOf([&] { std::rethrow_exception(error); }));
    };
    inFiber(
        [&] {
            schedule(Ticker{[token] {
                ++*token;
                return *token < 3 ? Tick::Yield : Tick::Final;
            }});
            schedule(Ticker{[token]() -> Result<Tick> { return failure(Error::Closed); }});
            oneshot([token] { throw std::runtime_error{"thrown"}; });
            oneshot([token]() -> Result<void> { return failure(Error::BrokenPromise); });
            oneshot([token] { return Tick::Yield; });
            settle();
            EXPECT_EQ(token.use_count(), 1);
            EXPECT_EQ(theReactor().reactorStats().numTicks, 7U);
        },
        {.onUnhandledException = report});
    EXPECT_THAT(reports, ElementsAre("closed", "thrown", HasSubstr("promise")));
}

void rescheduleForEver() { oneshot(rescheduleForEver); }

TEST(Task, AStopEndsEveryTask) {
    const auto token = std::make_shared<int>();
    Reactor reactor{{.registerDefaultIdler = false}};
    schedule(Ticker{[token] { return Tick::Yield; }});
    rescheduleForEver();
    oneshot(shutdown);
    reactor.run();
    EXPECT_EQ(token.use_count(), 1);
    EXPECT_EQ(codeOf([&] { return reactor.handle(); }), Error::NoEpollIdler);
}

TEST(Task, UsesTimersChannelsAndFuturesAsSources) {
    inSimulatedTime([] {
        auto [sender, receiver] = channel<int>(1);
        Promise<int> promise;
        AwaitQueue<int> queue;
        queue.push(promise.future());
        std::vector<int> seen;
        schedule(Ticker{[&, timer = Timer::every(10s), inbox = std::move(receiver)]() mutable {
            const Result<std::optional<int>> received = inbox.tryReceive();
            if (!received) return Tick::Final; // the sender has gone, and with it all that this refers to
            if (*received) seen.push_back(**received);
            if (timer.tryReceive().value()) seen.push_back(0);
            if (const auto value = queue.tryReceive().value()) seen.push_back(*value);
            return Tick::WouldBlock;
        }});
        sleepFor(15s);
        EXPECT_TRUE(sender.send(1));
        sleepFor(10s);
        promise.setValue(2);
        sleepFor(1s);
        EXPECT_THAT(seen, ElementsAre(0, 1, 0, 2));
        EXPECT_EQ(theReactor().reactorStats().numTicks, 9U); // the first, and two for each event
    });
}

TEST(Task, MustNotWait) {
    const auto waitInATick = [] {
        oneshot([] { (void)channel<int>(1).first.send(1); }); // it would not have had to wait
        waitForEver();
    };
    EXPECT_DEATH(inFiber(waitInATick), "Sender::send may wait.*in task");
}

TEST(ReactorHandle, RunsAllThatItAcceptsFromAnyThread) {
    std::atomic<int> accepted = 0;
    int ran = 0;
    ReactorHandle handle;
    {
        Reactor reactor;
        handle = reactor.handle();
        const auto feed = [&] {
            while (accepted < 100'000) {
                const Result<void> posted = handle.oneshot([&] { ++ran; });
                if (!posted) return;
                const int count = ++accepted;
                if (count == 5000) {
                    EXPECT_TRUE(handle.shutdown());
                }
            }
        };
        const std::array feeders{std::jthread{feed}, std::jthread{feed}, std::jthread{feed}};
        reactor.run();
        EXPECT_EQ(errorOf(handle.schedule(Ticker{[] {}})), Error::Stopped);
    }
    EXPECT_EQ(ran, accepted);
    EXPECT_EQ(errorOf(handle.shutdown()), Error::Stopped);
}

} // namespace
} // namespace pinwheel::test
