// Fibers, cancellation, and work on helper threads.

#include <pinwheel/core.hpp>

#include <gtest/gtest.h>

#include <unistd.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Fibers, SpawnAndJoin) {
    Reactor{}.run([] {
        Fiber<int> number = spawn([] { return 1; });
        EXPECT_TRUE(number.joinable());
        EXPECT_TRUE(number.join() == 1);

        number = spawn("second", [] { return 2; });
        const Result<int> joined = number.join(1h);
        EXPECT_TRUE(joined == 2);

        const char* text = "third and more";
        Fiber<> named;
        named = spawn({text, 5}, [] {});
        EXPECT_TRUE(named.handle().name() == "third");
        named.detach();
        EXPECT_FALSE(named.joinable());
    });
}

TEST(Fibers, Handles) {
    Reactor{}.run([] {
        FiberHandle handle;
        EXPECT_FALSE(handle.alive());
        Fiber<bool> waiter = spawn([&] {
            handle = currentFiber();
            const Result<void> resumed = suspendCurrentFiber();
            return resumed.has_value();
        });
        while (!handle.alive()) yield();
        EXPECT_TRUE(handle == waiter.handle());
        handle.setName("waiter");
        EXPECT_TRUE(handle.name() == "waiter");
        EXPECT_TRUE(resumeFiber(handle));
        EXPECT_TRUE(waiter.join());

        EXPECT_FALSE(resumeFiber({}));
        EXPECT_TRUE(suspendCurrentFiber(1us).error() == std::errc::timed_out);
    });
}

TEST(Fibers, Sleeps) {
    Reactor{}.run([] {
        const Clock::time_point start = now();
        sleepUntil(start + 1ms);
        sleepFor(0.001s);
        maybeYield();
        const NoSwitchGuard guard;
        EXPECT_TRUE(now() >= start + 2ms);
    });
}

TEST(Fibers, Cancellation) {
    Reactor{}.run([] {
        const auto sleeper = [] {
            try {
                sleepUntil({});
            } catch (const Cancelled&) {
                EXPECT_TRUE(isCancelled());
                const CancelShield shield;
                sleepFor(1us);
                return true;
            }
            return false;
        };
        Fiber<bool> first = spawn(sleeper);
        Fiber<bool> second = spawn(sleeper);
        yield();
        first.cancel();
        second.handle().cancel();
        EXPECT_TRUE(first.join());
        EXPECT_TRUE(second.join());
    });
}

TEST(Fibers, WithTimeout) {
    Reactor{}.run([] {
        const Result<void> late = withTimeout(1ms, [] { sleepFor(1h); });
        const Result<int> wrapped = withTimeout(1h, [] { return 1; });
        const Result<int> flat = withTimeout({}, [] { return Result<int>{2}; });
        EXPECT_TRUE(late.error() == std::errc::timed_out);
        EXPECT_TRUE(wrapped == 1);
        EXPECT_TRUE(flat == 2);
    });
}

TEST(Fibers, Scope) {
    Reactor{}.run([] {
        Scope scope;
        scope.spawn([]() -> Result<void> { return failure(Error::Closed); });
        EXPECT_TRUE(scope.join().error() == Error::Closed);
        scope.spawn([] { sleepFor(1h); });
        scope.cancel();
        EXPECT_TRUE(scope.join(1h));
    });
}

TEST(Fibers, Locals) {
    const FiberLocal<std::string> user;
    Reactor{}.run([&] {
        *user = "root";
        EXPECT_TRUE(spawn([&] { return user->empty(); }).join());
        EXPECT_TRUE(*user == "root");
    });
}

TEST(Fibers, Offload) {
    Reactor{}.run([] {
        const int plain = offload([] { return 1; });
        const Result<int> bounded = offload([] { return 2; }, 1h);
        const Result<int> braced = offload([] { return 3; }, {});
        EXPECT_TRUE(plain == 1);
        EXPECT_TRUE(bounded == 2);
        EXPECT_TRUE(braced == 3);
    });
}

TEST(Fibers, Files) {
    const std::string path = testing::TempDir() + "pinwheel-compat-" + std::to_string(getpid());
    Reactor{}.run([&] {
        const File out = File::open(path, File::Mode::Truncate, 1h).value();
        EXPECT_TRUE(out.writeAt(0, "ab"));
        EXPECT_TRUE(out.sync());
        const File more = File::open(path, File::Mode::ReadWrite).value();
        EXPECT_TRUE(more.writeAt(2, "cd", 1h));
        EXPECT_TRUE(more.sync(1h));

        std::string bytes(3, ' ');
        const File in = File::open(path).value();
        EXPECT_TRUE(in.readAt(1, bytes) == 3U);
        EXPECT_TRUE(bytes == "bcd");
        EXPECT_TRUE(in.readAt(4, bytes, 1h) == 0U);
        EXPECT_TRUE(in.size() == 4U);
        EXPECT_TRUE(File::open(path, File::Mode::Read, {})->size(1h) == 4U);
    });
    unlink(path.c_str());
}
