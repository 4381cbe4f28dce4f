#pragma once

#include <pinwheel/shard.hpp>

#include <chrono>

/// One shard's fibers that compute without end, as a compaction would. They show what a scheduling group does for the
/// requests beside them.
class Background {
public:
    /// `computed` counts the seconds that the fibers get to compute, by their own clock.
    Background(pinwheel::SchedulingGroup group, unsigned fibers, pinwheel::CounterMetric computed)
        : computed_{std::move(computed)}, fibers_{group} {
        for (unsigned i = 0; i < fibers; ++i) fibers_.spawn([this] { computeForEver(); });
    }

private:
    void computeForEver() const {
        constexpr std::chrono::microseconds step{5};
        for (;;) {
            const pinwheel::Clock::time_point start = pinwheel::now();
            pinwheel::Clock::time_point end = start;
            while (end - start < step) end = pinwheel::now(); // reading the clock is the work
            computed_.add(std::chrono::duration<double>{end - start}.count());
            pinwheel::maybeYield();
        }
    }

    pinwheel::CounterMetric computed_;
    pinwheel::Scope fibers_;
};
