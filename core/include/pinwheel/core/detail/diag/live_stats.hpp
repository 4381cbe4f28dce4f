#pragma once

#include <pinwheel/core/detail/diag/label.hpp>
#include <pinwheel/core/detail/diag/time_accounting.hpp>
#include <pinwheel/core/stats.hpp>

#include <atomic>
#include <cstdint>

namespace pinwheel::detail {

/// A number that one thread writes, at the cost of a plain store, and any thread reads. It orders nothing.
class RelaxedCounter {
public:
    void add(std::uint64_t amount = 1) noexcept { set(get() + amount); }
    void subtract(std::uint64_t amount = 1) noexcept { set(get() - amount); }
    void set(std::uint64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t get() const noexcept { return value_.load(std::memory_order_relaxed); }

private:
    std::atomic<std::uint64_t> value_ = 0;
};

/// All that other threads may read of a reactor. It is shared, so a reader can outlive the reactor.
struct alignas(64) LiveStats {
    explicit LiveStats(CycleCounter cycleCounter) noexcept : counter{cycleCounter} {}

    /// Any thread.
    [[nodiscard]] ReactorStats stats() const;
    /// What has the CPU, as `Label::describe` puts it; empty for the reactor's own code. Any thread.
    [[nodiscard]] std::string describeRunning() const;

    /// What has the CPU; null for the reactor's own code. Released, for readers that follow it.
    std::atomic<const Label*> running = nullptr;
    RelaxedCounter switches;
    RelaxedCounter liveFibers;
    RelaxedCounter awakeFibers; ///< Running or runnable.
    RelaxedCounter inFiber;     ///< 1 while a fiber, and not the loop, has the CPU.
    RelaxedCounter ticks;
    RelaxedCounter awakeTasks;
    RelaxedCounter
        guardedRuns; ///< Calls of users' code on the loop. With `switches`, it shows that the reactor moves on.
    RelaxedCounter timersFired;
    RelaxedCounter sleeps;
    RelaxedCounter wakeups;
    RelaxedCounter turnCycles;
    std::array<RelaxedCounter, LoopLatency::bucketCount> turns;

    const CycleCounter counter;
    TimeAccounting accounting;

    /// Held by another thread that follows `running`, and by the reactor to change or free a label.
    mutable std::mutex labels;
};

} // namespace pinwheel::detail
