#pragma once

#include <pinwheel/shard.hpp>

#include <string>

namespace pinwheel::bench {

/// Two hundred scheduling groups that have been used, and now are idle: each has a fiber on this reactor that waits for
/// ever. On a shard, each has also called every shard. Make it on a fiber.
class IdleGroups {
public:
    IdleGroups() {
        constexpr int count = 200;
        int unsettled = count;
        Event settled;
        for (int number = 0; number < count; ++number) {
            fibers_.spawn(SchedulingGroup{"idle " + std::to_string(number), 100}, [&] {
                if (onShard()) invokeOnAll([] {});
                --unsettled;
                if (unsettled == 0) settled.set();
                return never_.wait();
            });
        }
        settled.wait().value();
    }

private:
    Event never_;
    Scope fibers_;
};

} // namespace pinwheel::bench
