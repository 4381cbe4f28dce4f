#pragma once

#include <support/activities.hpp>
#include <support/driven_time.hpp>

#include <map>

namespace pinwheel::test {

/// The test says how long each piece of work takes, so the true division is known.
struct DrivenActivities : testing::Test {
    void run(const std::function<void()>& body, const Config& config = withDrivenCounter()) {
        Reactor reactor{config};
        reactor.run(body);
        measured = reactor.activityStats();
        busy = Duration{reactor.reactorStats().busyCycles};
    }
    void workAs(const std::string& name, Duration length) { work(length, done[name]); }
    [[nodiscard]] Fiber<void> spawnYielder(const std::string& name, Duration step) {
        return spawn(name, [=, this] {
            for (;;) {
                workAs(name, step);
                yield();
            }
        });
    }
    void yieldFor(Duration length) const {
        const Cycles end = drivenCycles + static_cast<Cycles>(length.count());
        while (drivenCycles < end) yield();
    }
    void expectTrueWithin(double share) {
        const double tolerance = share * static_cast<double>(busy.count()) + 1;
        for (const auto& [name, length] : done)
            EXPECT_NEAR(inNanoseconds(busyOf(measured, name)), inNanoseconds(length), tolerance) << name;
        EXPECT_EQ(busyOfAll(measured), busy);
    }
    [[nodiscard]] static double inNanoseconds(Duration length) { return static_cast<double>(length.count()); }

    std::map<std::string, Duration> done;
    std::vector<ReactorStats::Activity> measured;
    Duration busy{};
};

} // namespace pinwheel::test
