// An idler's time counts for that idler.

#include "driven_activities.hpp"

#include <sys/eventfd.h>

namespace pinwheel::test {
namespace {

struct SlowCallback {
    bool operator()(Duration /*timeout*/) const {
        work(30us, *done);
        return false;
    }
    Duration* done;
};

TEST_F(DrivenActivities, GiveAnIdlerItsOwnTime) {
    Duration polled{};
    run([&] {
        theReactor().registerIdleCallback(SlowCallback{&polled});
        const Fiber<void> worker = spawnYielder("worker", 10us);
        yieldFor(10ms);
    });
    expectTrueWithin(0);
    EXPECT_GT(polled, 0ns);
    EXPECT_THAT(measured.back().name, HasSubstr("SlowCallback"));
    EXPECT_EQ(measured.back().busy, polled);
}

/// Has 300 us of work in each millisecond of the counter.
struct PeriodicWork {
    [[nodiscard]] bool doIfDue() {
        if (drivenCycles < due) return false;
        due = drivenCycles + 1'000'000;
        work(300us, done);
        return true;
    }
    Cycles due = 0;
    Duration done{};
};

struct PeriodicCallback {
    bool operator()(Duration /*timeout*/) const { return !periodic->doIfDue(); }
    PeriodicWork* periodic;
};

struct QuietIdler : WaitableIdler {
    [[nodiscard]] int fd() const override { return event.get(); }
    Poll poll() override { return Poll::Idle; }
    detail::Descriptor event{eventfd(0, EFD_NONBLOCK)};
};

struct PeriodicIdler : QuietIdler {
    Poll poll() override { return periodic.doIfDue() ? Poll::Worked : Poll::Idle; }
    PeriodicWork periodic;
};

struct DrivenIdlers : DrivenActivities {
    void storm() {
        const std::array fibers{spawnYielder("storm", 50ns), spawnYielder("storm", 50ns)};
        yieldFor(20ms);
    }
    [[nodiscard]] Duration busyOfType(std::string_view type) const {
        const auto isOfType = [type](const ReactorStats::Activity& each) { return each.name.contains(type); };
        const auto found = std::ranges::find_if(measured, isOfType);
        return found != measured.end() ? found->busy : Duration::zero();
    }
    void expectTimedExactlyInAStorm(PeriodicIdler& idler, std::string_view type) {
        run([&] {
            theReactor().registerIdler(idler);
            storm();
        });
        EXPECT_GE(idler.periodic.done, 3ms);
        EXPECT_EQ(busyOfType(type), idler.periodic.done);
    }
};

TEST_F(DrivenIdlers, ASlowCallbackIsTimedAmongShortRuns) {
    PeriodicWork periodic;
    run([&] {
        theReactor().registerIdleCallback(PeriodicCallback{&periodic});
        storm();
    });
    EXPECT_GE(periodic.done, 3ms);
    EXPECT_EQ(busyOfType("PeriodicCallback"), periodic.done);
}

TEST_F(DrivenIdlers, ASlowWaitableIsTimedAmongShortRuns) {
    PeriodicIdler idler;
    expectTimedExactlyInAStorm(idler, "PeriodicIdler");
}

struct IdlerWithAScope : PeriodicIdler {
    Poll poll() override {
        const Poll polled = PeriodicIdler::poll();
        if (polled == Poll::Worked) const ActivityScope scope{"after the work"};
        return polled;
    }
};

TEST_F(DrivenIdlers, AScopeInOneDoesNotLoseTheTimeBeforeIt) {
    IdlerWithAScope idler;
    expectTimedExactlyInAStorm(idler, "IdlerWithAScope");
}

TEST_F(DrivenIdlers, WorkThatEndsASpinIsNotGivenToTheNextIdler) {
    PeriodicIdler idler;
    QuietIdler next;
    run([&] {
        theReactor().registerIdler(idler);
        theReactor().registerIdler(next);
        Event enough;
        const IdlerId spinner = theReactor().registerIdleCallback([&](Duration /*timeout*/) {
            drivenCycles += 10'000;
            if (idler.periodic.done >= 3ms) enough.set();
            return true;
        });
        enough.wait().value();
        theReactor().unregisterIdler(spinner);
    });
    EXPECT_EQ(busyOfType("PeriodicIdler"), idler.periodic.done);
}

} // namespace
} // namespace pinwheel::test
