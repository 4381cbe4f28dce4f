#pragma once

#include "compute.hpp"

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
        const pinwheel::ActivityScope activity{"background"};
        constexpr std::chrono::microseconds step{5};
        for (;;) {
            const std::chrono::duration<double> took = computeFor(step);
            computed_.add(took.count());
            pinwheel::maybeYield();
        }
    }

    pinwheel::CounterMetric computed_;
    pinwheel::Scope fibers_;
};
