#pragma once

// What the tests of scheduling groups have in common.

#include "driven_time.hpp"
#include "shards.hpp"

namespace pinwheel::test {

struct WithGroups : testing::Test {
    /// Works in the large group until `length` of work has been done in all.
    void competeFor(Duration length) {
        const Duration end = smallDone + largeDone + length;
        spawn(large, [&] {
            while (smallDone + largeDone < end) {
                work(5us, largeDone);
                maybeYield();
            }
        }).join();
    }

    [[nodiscard]] double smallShare() const { return shareOf(smallDone, largeDone); }

    const SchedulingGroup small{"100 shares", 100};
    const SchedulingGroup large{"300 shares", 300};
    const SchedulingGroup tiny{"1 share", 1};
    Duration smallDone{};
    Duration largeDone{};
};

inline void inDrivenTime(const std::function<void()>& body, const Config& config = {}) {
    inFiber(body, withDrivenCounter(config));
}

/// Runs `body` on shard 0. A shard that posts to itself makes the run the same each time.
inline void onDrivenShards(unsigned shards, const std::function<void()>& body) {
    RuntimeOptions options = unpinned(shards, 16);
    options.reactor = withDrivenCounter();
    Runtime{options}.run(body);
}

} // namespace pinwheel::test
