// The reactor, and its tasks, idlers, timers and sources.

#include <pinwheel/core.hpp>

#include <gtest/gtest.h>

#include <sys/eventfd.h>
#include <unistd.h>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

struct ThreeTicks {
    Event* done;
    int ticks = 0;

    Tick tick() {
        ++ticks;
        if (ticks == 1) return Tick::Yield;
        if (ticks == 2) return Tick::WouldBlock;
        done->set();
        return Tick::Final;
    }
};

/// Overrides only what it must.
class LeastIdler : public WaitableIdler {
public:
    ~LeastIdler() override { close(fd_); }
    int fd() const override { return fd_; }
    Poll poll() override { return ++polls == 1 ? Poll::Worked : Poll::Idle; }

    int polls = 0;

private:
    int fd_ = eventfd(0, EFD_NONBLOCK);
};

class FullIdler : public LeastIdler {
public:
    bool prepareToSleep() override { return WaitableIdler::prepareToSleep(); }
    void woke() override {
        WaitableIdler::woke();
        hasWoken = true;
    }

    bool hasWoken = false;
};

struct OwnSource {
    bool isReadable() const { return true; }
};

} // namespace

static_assert(Task<ThreeTicks> && !Task<int>);
static_assert(IntoTick<void> && IntoTick<Tick> && IntoTick<Result<void>> && IntoTick<Result<Tick>>);
static_assert(Readable<OwnSource> && Readable<Event> && Readable<Receiver<int>> && Readable<Future<int>>);

TEST(Reactor, RunsAndStops) {
    Reactor reactor{{.stackSize = 256UL * 1024, .maxFibers = 10}};
    EXPECT_TRUE(reactor.config().maxFibers == 10);
    EXPECT_TRUE(reactor.run([] { return &theReactor(); }) == &reactor);

    oneshot([&] { reactor.shutdown(); });
    reactor.run();
    oneshot([] { shutdown(); });
    reactor.run();
    const ReactorStats stats = std::as_const(reactor).reactorStats();
    EXPECT_TRUE(stats.numTicks >= 2);
}

TEST(Reactor, TasksAndHandles) {
    EXPECT_TRUE(ReactorHandle{}.shutdown().error() == Error::Stopped);
    Reactor reactor;
    const ReactorHandle handle = std::as_const(reactor).handle();
    reactor.run([&] {
        Event done;
        schedule(ThreeTicks{&done});
        EXPECT_TRUE(done.wait());
        done.reset();
        EXPECT_TRUE(handle.schedule(ThreeTicks{&done}));
        EXPECT_TRUE(done.wait());
        done.reset();
        EXPECT_TRUE(handle.oneshot([&] { done.set(); }));
        EXPECT_TRUE(done.wait());
    });
}

TEST(Reactor, IdleCallbacks) {
    Reactor reactor{{.registerDefaultIdler = false}};
    reactor.run([&] {
        Event called;
        IdleCallback callback = [&](Duration) {
            called.set();
            return true;
        };
        const IdlerId id = reactor.registerIdleCallback(std::move(callback));
        EXPECT_TRUE(called.wait());
        reactor.unregisterIdler(id);
    });
}

TEST(Reactor, WaitableIdlers) {
    LeastIdler least;
    FullIdler full;
    Reactor reactor{{.spinBeforeSleep = {}}};
    const IdlerId first = reactor.registerIdler(least);
    const IdlerId second = reactor.registerIdler(full);
    EXPECT_TRUE(first != second);
    reactor.run([&] {
        while (!full.hasWoken) sleepFor(1ms);
    });
    EXPECT_TRUE(least.polls > 0);
}

TEST(Reactor, Alarms) {
    Reactor{}.run([] {
        Semaphore rings{0};
        Alarm alarm{[&] { rings.release(); }};
        alarm.arm(1us);
        EXPECT_TRUE(rings.acquire());
        alarm.armEvery(100us);
        EXPECT_TRUE(rings.acquire(2));
        EXPECT_TRUE(alarm.armed());
        alarm.cancel();
        EXPECT_FALSE(alarm.armed());
    });
}

TEST(Reactor, Timers) {
    Reactor{}.run([] {
        Timer timer = Timer::once(1us);
        const Result<Clock::time_point> fired = timer.receive();
        EXPECT_TRUE(fired.value() <= now());

        timer = Timer::every(1h);
        const Result<std::optional<Clock::time_point>> early = timer.tryReceive();
        EXPECT_FALSE(early.value());
        EXPECT_FALSE(timer.isReadable());
        timer.close();
        EXPECT_TRUE(timer.receive(1h).error() == Error::Closed);
    });
}

TEST(Reactor, Sources) {
    Reactor{}.run([] {
        Source source;
        EXPECT_FALSE(source.isOpen());
        source = Source::inMemory();
        source.setReadable();
        source.setWritable();
        EXPECT_TRUE(source.waitReadable());
        EXPECT_TRUE(source.waitWritable());
        source.unsetReadable();
        source.unsetWritable();
        EXPECT_FALSE(source.isReadable());
        EXPECT_FALSE(source.isWritable());

        const int fd = eventfd(1, EFD_NONBLOCK);
        source = registerSource(fd).value();
        EXPECT_TRUE(source.waitReadable(1h));
        EXPECT_TRUE(source.waitWritable(1h));
        source.close();
        close(fd);
    });
}

TEST(Reactor, WaitAny) {
    Reactor{}.run([] {
        Event never;
        const OwnSource own;
        const AnyReadable any = own;
        EXPECT_TRUE(any.isReadable());
        const Result<std::size_t> index = waitAny({never, own});
        EXPECT_TRUE(index == 1U);
        EXPECT_TRUE(waitAny({never}, 1us).error() == std::errc::timed_out);
    });
}

TEST(Reactor, Signals) {
    Reactor{}.run([] {
        Signals signals{SIGUSR1, SIGUSR2};
        const Result<std::optional<int>> early = signals.tryReceive();
        EXPECT_FALSE(early.value());
        EXPECT_FALSE(signals.isReadable());
        EXPECT_TRUE(std::raise(SIGUSR1) == 0);
        EXPECT_TRUE(signals.receive() == SIGUSR1);

        signals = Signals{SIGHUP};
        EXPECT_TRUE(signals.receive(1us).error() == std::errc::timed_out);
    });
}
