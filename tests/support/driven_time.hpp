#pragma once

// A cycle counter that moves only when a test says that it has worked, so that shares can be checked exactly, on any
// machine. Each thread has its own count, so read a reactor's stats only on that reactor.

#include "support.hpp"

namespace pinwheel::test {

inline thread_local constinit Cycles drivenCycles = 0;

/// A spin would never see the counter reach its limit, so there is none.
[[nodiscard]] inline Config withDrivenCounter(Config config = {}) {
    config.cycleCounter = {.read = []() noexcept { return drivenCycles; }, .perSecond = 1'000'000'000};
    config.spinBeforeSleep = {};
    return config;
}

/// Has the counter pass `length`, and adds that to `done`.
inline void work(Duration length, Duration& done) {
    drivenCycles += static_cast<Cycles>(length.count());
    done += length;
}

/// Calls `maybeYield` after each 5 us of work.
inline void workForEver(Duration& done) {
    for (;;) {
        work(5us, done);
        maybeYield();
    }
}

[[nodiscard]] inline double shareOf(Duration part, Duration rest) {
    return std::chrono::duration<double>{part} / (part + rest);
}

} // namespace pinwheel::test
