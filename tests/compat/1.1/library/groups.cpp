// Scheduling groups, and each way to put work into one.

#include <pinwheel/core.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Groups, NameAndShares) {
    const SchedulingGroup group{"named", 20};
    EXPECT_TRUE(group.name() == "named");
    EXPECT_TRUE(group == SchedulingGroup("named", SchedulingGroup::minShares));
    EXPECT_TRUE(group.shares() == 20);
    group.setShares(SchedulingGroup::maxShares);
    EXPECT_TRUE(group.shares() == 1000);
    EXPECT_TRUE(currentGroup() == SchedulingGroup::main());
}

TEST(Groups, EachKindOfWork) {
    Reactor{}.run([] {
        const SchedulingGroup group{"work", 20};
        Latch done{8};
        const auto work = [&] {
            EXPECT_TRUE(currentGroup() == group);
            done.countDown();
        };
        struct Task {
            std::function<void()> step;
            Tick tick() const {
                step();
                return Tick::Final;
            }
        };

        runIn(group, work);
        spawn(group, work).join();
        spawn(group, "named", work).join();
        Scope ofTheGroup{group};
        ofTheGroup.spawn(work);
        Scope plain;
        plain.spawn(group, work);
        schedule(group, Task{work});
        oneshot(group, work);
        Alarm alarm{group, work};
        alarm.arm(1ns);
        done.wait().value();
    });
}

// The umbrella header alone has these.
static_assert(std::copyable<SchedulingGroup> && std::copyable<SchedulingGroupStats> && std::copyable<DelayHistogram>);
static_assert(std::movable<AlignedBuffer> && std::constructible_from<ActivityScope, std::string_view>);
