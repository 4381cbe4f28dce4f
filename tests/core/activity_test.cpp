// What work counts for, and the limits of activities' names.

#include <support/activities.hpp>

#include <iostream>
#include <thread>

namespace pinwheel::test {
namespace {

TEST(Activity, ScopesNestAndOutlastWaits) {
    inFiber([] {
        currentFiber().setName("reader");
        const Fiber<void> other = spawn("other", [] {
            const ActivityScope scope{"elsewhere"};
            for (;;) yield();
        });
        {
            const ActivityScope outer{"outer"};
            {
                const ActivityScope inner{ActivityScope::Name{"inner"}};
                for (int i = 0; i < 10'000; ++i) yield();
                EXPECT_EQ(activityNow(), "inner");
            }
            sleepFor(1ms);
            EXPECT_EQ(activityNow(), "outer");
        }
        EXPECT_EQ(activityNow(), "reader");
    });
}

struct Unnamed {
    std::string operator()() const { return activityNow(); }
};

TEST(Activity, OtherWorkGoesByItsOwnName) {
    inFiber([] {
        currentFiber().setName("parent");
        EXPECT_EQ(spawn("child", activityNow).join(), "child");
        EXPECT_THAT(spawn(Unnamed{}).join(), testing::EndsWith("::Unnamed"));

        Fiber<std::string> renamed = spawn("before", activityNow);
        renamed.handle().setName("after");
        EXPECT_EQ(renamed.join(), "after");
    });
}

TEST(Activity, AFiberThatIsNamedInsideAScopeGoesByThatNameAfterIt) {
    inFiber([] {
        {
            const ActivityScope scope{"scope"};
            currentFiber().setName("late");
            EXPECT_EQ(activityNow(), "scope");
        }
        EXPECT_EQ(activityNow(), "late");
    });
}

TEST(Activity, IsInheritedByFibersAndTasksAndOutlivesItsScopeInThem) {
    inFiber([] {
        std::vector<std::string> seen;
        const auto note = [&] { seen.push_back(activityNow()); };
        Scope children;
        {
            const ActivityScope scope{std::string{"a temporary name, "} + "which is not short"};
            spawn(note).detach();
            spawn("named", note).detach();
            spawn(SchedulingGroup{"elsewhere", 10}, note).detach();
            children.spawn([&] { spawn(note).join(); });
            oneshot(note);
        }
        waitUntil([&] { return seen.size() == 5; });
        EXPECT_THAT(seen, testing::Each("a temporary name, which is not short"));
    });
}

TEST(Activity, AnAlarmDoesNotKeepTheActivityThatMadeIt) {
    inSimulatedTime([] {
        std::vector<std::string> seen;
        const ActivityScope scope{"a request"};
        Alarm alarm{[&] {
            seen.push_back(activityNow());
            const ActivityScope own{"its own"};
            seen.push_back(activityNow());
        }};
        alarm.arm(1s);
        sleepFor(2s);
        EXPECT_THAT(seen, ElementsAre(HasSubstr("AnAlarmDoesNotKeep"), "its own"));
        EXPECT_EQ(activityNow(), "a request");
    });
}

TEST(Activity, AScopeDoesNothingOnAThreadWithoutAReactor) {
    inFiber([] {
        const ActivityScope scope{"here"};
        offload([] { const ActivityScope elsewhere{"on a helper"}; });
        EXPECT_EQ(activityNow(), "here");
    });
}

TEST(Activity, ALongNameIsCutAndAnEmptyOneStaysEmpty) {
    inFiber([] {
        const ActivityScope longName{std::string(100'000, 'x')};
        EXPECT_EQ(activityNow(), std::string(200, 'x'));
        const ActivityScope cutInACharacter{std::string(198, 'x') + "€"};
        EXPECT_EQ(activityNow(), std::string(198, 'x'));
        const ActivityScope empty{""};
        EXPECT_EQ(activityNow(), "");
    });
}

TEST(Activity, ThreadsThatMakeTheSameNamesAgreeOnThem) {
    const auto intern = [](std::vector<detail::ActivityId>& ids) {
        for (int i = 0; i < 50; ++i) ids.push_back(internActivity(detail::ActivityKind::Scope, std::to_string(i)));
    };
    std::vector<detail::ActivityId> first;
    std::vector<detail::ActivityId> second;
    {
        const std::jthread other{intern, std::ref(first)};
        intern(second);
    }
    EXPECT_EQ(first, second);
    EXPECT_EQ(nameOf(first.back()), "49");
}

/// Prints what became of names that come from requests. It uses up the process's room for them.
void floodWithNames() {
    inFiber([] {
        for (int i = 0; i < 5000; ++i) spawn("connection " + std::to_string(i), [] {}).join();
        std::cerr << spawn("one more", activityNow).join() << ", ";
        for (int i = 0; i < 5000; ++i) const ActivityScope scope{"user " + std::to_string(i)};
        std::cerr << spawn(Unnamed{}).join().ends_with("Unnamed") << ", ";
        for (const char* name : {"user 498", "user 499"}) {
            const ActivityScope scope{name};
            std::cerr << spawn(activityNow).join() << ", ";
        }
        std::cerr << (theReactor().activityStats().size() < 800);
    });
}

TEST(ActivityDeathTest, NamesBeyondTheirQuotaCountAsOtherAndLeaveRoomForOtherKinds) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((floodWithNames(), std::_Exit(0)), testing::ExitedWithCode(0), "^other, 1, user 498, other, 1$");
}

} // namespace
} // namespace pinwheel::test
