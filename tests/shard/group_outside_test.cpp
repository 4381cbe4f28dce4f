// Scheduling groups, and the work that other threads send to a shard.

#include <support/groups.hpp>

#include <future>
#include <latch>

namespace pinwheel::test {
namespace {

using GroupsFromOutside = WithGroups;

/// Holds the one shard of a runtime, so that what is sent meanwhile arrives all at once.
class HeldShard : detail::NonCopyable {
public:
    explicit HeldShard(Runtime& runtime) {
        const auto hold = [latches = latches_] {
            latches->held.count_down();
            latches->release.wait();
        };
        runtime.postTo(0, hold).value();
        latches_->held.wait();
    }
    ~HeldShard() { latches_->release.count_down(); }

private:
    struct Latches {
        std::latch held{1};
        std::latch release{1};
    };
    std::shared_ptr<Latches> latches_ = std::make_shared<Latches>();
};

ReactorHandle handleOfShard(Runtime& runtime) {
    return runtime.submitTo(0, [] { return theReactor().handle(); });
}

TEST_F(GroupsFromOutside, ATaskDoesNotOvertakeThePostsOfItsGroup) {
    int posts = 0;
    std::promise<int> postsBeforeTask;
    Runtime runtime{unpinned(1)};
    const ReactorHandle handle = handleOfShard(runtime);
    const auto slowPost = [&] {
        computeFor(5us);
        ++posts;
    };
    runIn(small, [&] {
        const HeldShard held{runtime};
        for (int i = 0; i < 100; ++i) runtime.postTo(0, slowPost).value();
        handle.oneshot([&] { postsBeforeTask.set_value(posts); }).value();
    });
    EXPECT_EQ(postsBeforeTask.get_future().get(), 100);
}

TEST_F(GroupsFromOutside, AGroupThatIsNotUsedLetsNoWakeUpOvertakePosts) {
    int posts = 0;
    Promise<int> promise;
    Runtime runtime{unpinned(1)};
    std::future<int> postsBeforeWakeUp = runtime.submitAsync(0, [&, future = promise.future()]() mutable {
        future.receive().value();
        return posts;
    });
    runtime.submitTo(0, yield); // the first call is waiting by now
    const auto slowPost = [&] {
        computeFor(5us);
        ++posts;
    };
    {
        const HeldShard held{runtime};
        for (int i = 0; i < 100; ++i) runtime.postTo(0, slowPost).value();
        promise.setValue(0);
    }
    EXPECT_EQ(postsBeforeWakeUp.get(), 100);
}

TEST_F(GroupsFromOutside, AStopThroughAHandleDoesNotOvertakeAPost) {
    bool ticked = false;
    Runtime runtime{unpinned(1)};
    const ReactorHandle handle = handleOfShard(runtime);
    {
        const HeldShard held{runtime};
        runIn(small, [&] { runtime.postTo(0, [&] { oneshot([&] { ticked = true; }); }).value(); });
        handle.shutdown().value();
    }
    runtime.wait();
    EXPECT_TRUE(ticked);
}

TEST_F(GroupsFromOutside, AStopDoesNotOvertakeAPost) {
    bool ticked = false;
    Runtime runtime{unpinned(1)};
    {
        const HeldShard held{runtime};
        runIn(small, [&] { runtime.postTo(0, [&] { oneshot([&] { ticked = true; }); }).value(); });
        runtime.requestStop();
    }
    runtime.wait();
    EXPECT_TRUE(ticked);
}

TEST_F(GroupsFromOutside, PostsHaveALimitForEachGroup) {
    Runtime runtime{unpinned(1)};
    const HeldShard held{runtime};
    runIn(tiny, [&] {
        for (int i = 0; i < 1024; ++i) runtime.postTo(0, [] {}).value();
        EXPECT_EQ(errorOf(runtime.postTo(0, [] {}, 0s)), std::errc::timed_out);
    });
    EXPECT_TRUE(runtime.postTo(0, [] {}, 0s));
}

TEST_F(GroupsFromOutside, ABurstOfPostsHoldsUpNoOtherGroup) {
    RuntimeOptions options = unpinned(1);
    options.reactor = withDrivenCounter();
    Runtime runtime{options};
    std::future<Duration> doneBefore;
    {
        const HeldShard held = runIn(small, [&] { return HeldShard{runtime}; });
        runIn(small, [&] {
            for (int i = 0; i < 500; ++i) runtime.postTo(0, [&] { work(50us, smallDone); }).value();
        });
        doneBefore = runtime.submitAsync(0, [&] { return smallDone; });
    }
    EXPECT_LT(doneBefore.get(), 500us);
}

} // namespace
} // namespace pinwheel::test
