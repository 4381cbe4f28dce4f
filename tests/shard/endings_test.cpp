#include <support/shards.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

/// A value whose destructor takes a while.
struct SlowToGo {
    ~SlowToGo() {
        sleepFor(5ms);
        *gone = true;
    }
    std::atomic<bool>* gone = nullptr;
};

TEST(Calls, EndOnlyWhenTheirFibersLocalsHaveGone) {
    const FiberLocal<SlowToGo> local;
    std::atomic<bool> gone = false;
    const auto useLocal = [&] { local->gone = &gone; };
    Runtime runtime{unpinned(2)};
    runtime.run([&] {
        submitTo(1, useLocal);
        EXPECT_TRUE(gone.exchange(false));
        invokeOn(std::array{1U}, useLocal);
        EXPECT_TRUE(gone.exchange(false));
    });
    runtime.submitTo(1, useLocal);
    EXPECT_TRUE(gone.exchange(false));
    runtime.submitAsync(1, useLocal).wait();
    EXPECT_TRUE(gone.exchange(false));
}

TEST(Calls, AnAsynchronousOneEndsOnlyWhenItsCapturesHaveGone) {
    std::atomic<bool> gone = false;
    auto capture = std::make_unique<SlowToGo>();
    capture->gone = &gone;
    Runtime runtime{unpinned(1)};
    const std::future<void> future = runtime.submitAsync(0, [held = std::move(capture)] {});
    future.wait();
    EXPECT_TRUE(gone);
}

// NOLINTBEGIN(concurrency-mt-unsafe): that is what is tested
TEST(Exit, FromInsideAStaticRuntimeGivesItsStatus) {
    skipLeakCheckInChildren();
    const auto run = [](void (*body)()) {
        static Runtime runtime{unpinned(2)};
        runtime.run(body);
    };
    EXPECT_EXIT(run([] { std::exit(3); }), testing::ExitedWithCode(3), "");
    EXPECT_EXIT(run([] { submitTo(1, [] { std::exit(4); }); }), testing::ExitedWithCode(4), "");
    EXPECT_EXIT(run([] { offload([] { std::exit(5); }); }), testing::ExitedWithCode(5), "");
}
// NOLINTEND(concurrency-mt-unsafe)

TEST(Exit, OfAForkedChildLeavesTheRuntimeAlone) {
    std::optional<Runtime> runtime{unpinned(2)};
    const pid_t child = fork();
    if (child == 0) {
        runtime.reset();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(runtime->submitTo(1, thisShard), 1U);
}

} // namespace
} // namespace pinwheel::test
