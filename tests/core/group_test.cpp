// What a scheduling group is, and which work belongs to it.

#include <support/driven_time.hpp>
#include <support/support.hpp>

#include <atomic>
#include <latch>
#include <thread>

namespace pinwheel::test {
namespace {

std::string groupHere() { return std::string{currentGroup().name()}; }

TEST(SchedulingGroup, IsMainUntilOneIsNamed) {
    EXPECT_EQ(groupHere(), "main");
    EXPECT_EQ(currentGroup(), SchedulingGroup::main());
    inFiber([] { EXPECT_EQ(currentGroup(), SchedulingGroup("main", 7)); });
    EXPECT_EQ(currentGroup().shares(), 100U);
}

TEST(SchedulingGroup, TakesItsSharesFromTheFirstConstruction) {
    const SchedulingGroup first{std::string{"looked up"}, 20};
    const SchedulingGroup second{"looked up", 900};
    EXPECT_EQ(first, second);
    EXPECT_EQ(second.shares(), 20U);
    second.setShares(1000);
    EXPECT_EQ(first.shares(), 1000U);
    first.setShares(20); // a group outlives the test
    EXPECT_EQ(first.name(), "looked up");
    EXPECT_NE(first, SchedulingGroup("Looked up", 1));
}

TEST(SchedulingGroup, RefusesBadValuesByName) {
    const SchedulingGroup group{"refusing", 5};
    for (const long long shares : {0LL, -1LL, 1001LL, (1LL << 32) + 100}) {
        const std::string value = " " + std::to_string(shares) + " shares";
        EXPECT_THAT(messageOf<std::invalid_argument>([&] { return SchedulingGroup{"new", shares}; }), HasSubstr(value));
        EXPECT_THAT(messageOf<std::invalid_argument>([&] { group.setShares(shares); }), HasSubstr(value));
    }
    EXPECT_EQ(group.shares(), 5U);
    EXPECT_THAT(messageOf<std::invalid_argument>([] { return SchedulingGroup{"", 1}; }), HasSubstr("empty"));
}

void fillTheProcessWithGroups() {
    std::vector<SchedulingGroup> groups;
    while (detail::groupCount() < 256) groups.emplace_back("filler " + std::to_string(detail::groupCount()), 1);
    std::size_t ran = 0;
    inFiber([&] {
        Scope scope;
        for (const SchedulingGroup group : groups) scope.spawn(group, [&, group] { ran += currentGroup() == group; });
        scope.join().value();
    });
    const bool allWork = ran == groups.size() && SchedulingGroup("filler 255", 1) == groups.back();
    std::fputs(messageOf<std::length_error>([] { return SchedulingGroup{"extra", 1}; }).c_str(), stderr);
    std::_Exit(allWork ? 0 : 1);
}

TEST(SchedulingGroupDeathTest, ThereCanBe256) {
    EXPECT_EXIT(fillTheProcessWithGroups(), testing::ExitedWithCode(0), "\"extra\" would be number 257");
}

TEST(SchedulingGroup, IsOneGroupThoughManyThreadsMakeItAtOnce) {
    std::array<std::optional<SchedulingGroup>, 4> made;
    std::latch start{std::ssize(made)};
    {
        std::vector<std::jthread> threads;
        threads.reserve(made.size());
        for (auto& group : made) {
            threads.emplace_back([&] {
                start.arrive_and_wait();
                group.emplace("raced for", 3);
            });
        }
    }
    EXPECT_THAT(made, testing::Each(made[0]));
}

struct NoteGroup {
    std::vector<std::string>& seen;
    void operator()() const { seen.push_back(groupHere()); }
    void tick() const { (*this)(); }
};

TEST(GroupInheritance, ReachesEveryKindOfWorkOnOneReactor) {
    const SchedulingGroup parent{"parent", 50};
    std::vector<std::string> seen;
    const NoteGroup note{seen};
    inFiber([&] {
        Scope madeInMain;
        std::optional<Alarm> alarm;
        IdlerId idler{};
        spawn(parent, [&] {
            spawn(note).join();
            spawn("named", note).join();
            madeInMain.spawn(note);
            schedule(note);
            oneshot([&] { spawn(note).detach(); });
            theReactor().handle().oneshot(note).value();
            seen.push_back(offload(groupHere));
            alarm.emplace([&] { oneshot(note); });
            idler = theReactor().registerIdleCallback([&](Duration) {
                note();
                theReactor().unregisterIdler(idler);
                return true;
            });
        }).join();
        alarm->arm(0s);
        waitUntil([&] { return seen.size() == 9; });
        EXPECT_EQ(groupHere(), "main");
        EXPECT_EQ(offload(groupHere), "main");
    });
    EXPECT_THAT(seen, testing::Each("parent"));
}

TEST(GroupInheritance, GivesWayToAGroupThatIsNamed) {
    const SchedulingGroup chosen{"chosen", 50};
    std::vector<std::string> seen;
    const NoteGroup note{seen};
    inFiber([&] {
        spawn(chosen, "named", [&] {
            EXPECT_EQ(currentFiber().name(), "named");
            note();
        }).join();
        Scope whole{chosen};
        whole.spawn(note);
        Scope other{currentGroup()};
        other.spawn(chosen, note);
        schedule(chosen, note);
        oneshot(chosen, note);
        Alarm alarm{chosen, note};
        alarm.arm(0s);
        waitUntil([&] { return seen.size() == 6; });
    });
    EXPECT_THAT(seen, testing::Each("chosen"));
}

TEST(GroupInheritance, DoesNotFollowWhoeverWakesAFiber) {
    inFiber([] {
        Event event;
        const Fiber<void> waker = spawn(SchedulingGroup{"waker", 50}, [&] { event.set(); });
        event.wait().value();
        EXPECT_EQ(spawn(groupHere).join(), "main");
    });
}

TEST(GroupInheritance, LeavesABracedNameUnambiguous) {
    inFiber([] { EXPECT_EQ(spawn({"abcdef", 3}, [] { return currentFiber().name(); }).join(), "abc"); });
}

TEST(RunIn, NestsAndComesBackAfterAWaitOrAnException) {
    const SchedulingGroup outer{"outer", 10};
    const SchedulingGroup inner{"inner", 10};
    inFiber([&] {
        int number = 0;
        const int& same = runIn(outer, [&]() -> int& {
            const auto sleepAndThrow = [] {
                sleepFor(1us);
                throw std::runtime_error{groupHere()};
            };
            EXPECT_EQ(messageOf([&] { runIn(inner, sleepAndThrow); }), "inner");
            yield();
            EXPECT_EQ(spawn(groupHere).join(), "outer");
            return number;
        });
        EXPECT_EQ(&same, &number);
        EXPECT_EQ(groupHere(), "main");
    });
}

TEST(RunIn, LosesNoResultToACancellation) {
    const SchedulingGroup visited{"visited", 1};
    inFiber([&] {
        const Fiber<void> rival = spawn([] {
            for (;;) yield();
        });
        Fiber<int> visitor = spawn([&] {
            return runIn(visited, [] {
                currentFiber().cancel();
                return 7;
            });
        });
        EXPECT_EQ(visitor.join(), 7);
    });
}

TEST(RunIn, HasRoomInTheQueueForEveryVisitor) {
    const SchedulingGroup crowded{"crowded", 100};
    inFiber([&] {
        int back = 0;
        Scope visitors;
        for (int i = 0; i < 300; ++i) {
            visitors.spawn([&] {
                runIn(crowded, settle);
                ++back;
            });
        }
        visitors.join().value();
        EXPECT_EQ(back, 300);
    });
}

TEST(RunIn, OffAFiberChoosesTheGroupOfNewWork) {
    const SchedulingGroup chosen{"chosen", 50};
    EXPECT_EQ(runIn(chosen, [] { return Reactor{}.run(groupHere); }), "chosen");
    EXPECT_EQ(groupHere(), "main");
    inFiber([&] {
        Fiber<std::string> child;
        oneshot([&] {
            child = runIn(chosen, [] { return spawn(groupHere); });
            EXPECT_EQ(groupHere(), "main");
        });
        settle();
        EXPECT_EQ(child.join(), "chosen");
    });
}

TEST(Offload, LeavesAHelperToOtherGroups) {
    inFiber(
        [] {
            std::latch release{1};
            std::atomic<int> started = 0;
            Scope greedy{SchedulingGroup{"greedy", 1000}};
            for (int i = 0; i < 6; ++i) {
                greedy.spawn([&] {
                    offload([&] {
                        ++started;
                        release.wait();
                    });
                });
            }
            waitUntil([&] { return started == 2; });
            EXPECT_EQ(offload([] { return 1; }, 60s), 1);
            EXPECT_EQ(started, 2);
            release.count_down();
            greedy.join().value();
        },
        {.offloadThreads = 3});
}

TEST(RunIn, OvertakesNobodyWhoWaitsInTheGroup) {
    inFiber(
        [] {
            const SchedulingGroup visited{"visited", 100};
            std::string order;
            const Fiber<void> earlier = spawn(visited, [&] { order += "earlier "; });
            Duration done{};
            work(10ms, done); // so that the group is owed the turn
            runIn(visited, [&] { order += "visitor"; });
            EXPECT_EQ(order, "earlier visitor");
        },
        withDrivenCounter());
}

} // namespace
} // namespace pinwheel::test
