#pragma once

#include <pinwheel/core.hpp>

#include <pthread.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace pinwheel::bench {

/// A fiber that sleeps for 1 ms at a time, and finds the most that it overslept.
///
/// The host of a virtual machine can stop a whole CPU, which no program can help. To tell such pauses apart, a plain
/// thread on the same CPU sleeps in the same way, at a real-time priority. Nothing in this machine can keep that one
/// waiting. Without the right to that priority, no pause is seen.
class Sleeper {
public:
    struct Lateness {
        Duration most{};
        Duration mostWithoutPauses{};
    };

    Sleeper() { yield(); }

    /// Ends the measurement. Waits.
    [[nodiscard]] Lateness finish() {
        sleepFor(2 * period); // for the sleep that the last step may have held up
        fiber_ = {};
        witness_ = {};
        Lateness lateness;
        for (const Interval& delay : delays_) {
            Duration own = delay.to - delay.from;
            lateness.most = std::max(lateness.most, own);
            for (const Interval& pause : pauses_) own -= overlap(delay, pause);
            lateness.mostWithoutPauses = std::max(lateness.mostWithoutPauses, own);
        }
        return lateness;
    }

private:
    struct Interval {
        Clock::time_point from;
        Clock::time_point to;
    };

    static constexpr Duration period = std::chrono::milliseconds{1};

    [[nodiscard]] static Duration overlap(const Interval& left, const Interval& right) noexcept {
        return std::max(std::min(left.to, right.to) - std::max(left.from, right.from), Duration::zero());
    }

    void sleepOnShard() {
        for (;;) {
            const Clock::time_point due = Clock::now() + period;
            sleepUntil(due);
            delays_.push_back({due, Clock::now()});
        }
    }

    /// A new thread has its creator's CPU.
    void watchForPauses(const std::stop_token& stop) {
        const sched_param priority{.sched_priority = 1};
        if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &priority) != 0) return;
        while (!stop.stop_requested()) {
            const Clock::time_point due = Clock::now() + period;
            std::this_thread::sleep_until(due);
            const Clock::time_point woke = Clock::now();
            if (woke - due > period) pauses_.push_back({due, woke});
        }
    }

    std::vector<Interval> delays_;
    std::vector<Interval> pauses_;
    std::jthread witness_{[this](const std::stop_token& stop) { watchForPauses(stop); }};
    Fiber<void> fiber_ = spawn([this] { sleepOnShard(); });
};

} // namespace pinwheel::bench
