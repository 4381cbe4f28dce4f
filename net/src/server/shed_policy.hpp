#pragma once

#include <pinwheel/core/time.hpp>

namespace pinwheel::detail {

/// Decides which requests one shard refuses, by how long each has waited. A plain value, with no clock in it.
///
/// A burst, a slow handler and a pause of the process all make requests wait, but those queues go by themselves. Only
/// overload makes a queue *stand*: every request has waited, for a long stretch, and the waits are not getting shorter.
/// From then until a request gets through without a wait, all that have waited too long are refused, which keeps the
/// queue short and the shard busy.
class ShedPolicy {
public:
    /// Takes each request in the order in which the shard comes to it.
    [[nodiscard]] bool refuses(Clock::time_point time, Duration waited) noexcept;

private:
    /// What is known of the present queue.
    struct Queue {
        Duration age{};
        /// It is lowered slowly. In a queue that is going by itself, the delay stays below it.
        Duration peakDelay{};
        bool stands = false;
    };

    Clock::time_point lastRequest_;
    Clock::time_point newestArrival_ = Clock::time_point::min();
    Queue queue_;
};

} // namespace pinwheel::detail
