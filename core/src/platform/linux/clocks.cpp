#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/time.hpp>

#include <fstream>
#include <limits>
#include <string>
#include <thread>

namespace pinwheel {
namespace {

Cycles readMonotonic() noexcept { return static_cast<Cycles>(Clock::now().time_since_epoch().count()); }

#ifdef __x86_64__
Cycles readTsc() noexcept { return __builtin_ia32_rdtsc(); }

struct Instant {
    Cycles tsc;
    Cycles nanoseconds;
};

/// Reads both clocks at once. Of several tries it keeps the quickest, which nothing interrupted.
Instant readBoth() noexcept {
    Instant best{};
    Cycles quickest = std::numeric_limits<Cycles>::max();
    for (int attempt = 0; attempt < 16; ++attempt) {
        const Cycles before = readTsc();
        const Cycles nanoseconds = readMonotonic();
        const Cycles took = readTsc() - before;
        if (took >= quickest) continue;
        quickest = took;
        best = {before + took / 2, nanoseconds};
    }
    return best;
}

Cycles calibrateTsc() {
    const Instant start = readBoth();
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
    const Instant end = readBoth();
    return static_cast<Cycles>(1e9 * static_cast<double>(end.tsc - start.tsc) /
                               static_cast<double>(end.nanoseconds - start.nanoseconds));
}
#endif

/// The kernel keeps time by the TSC only after checking that it is steady, and the same on every core.
bool kernelTrustsTsc() {
    std::string source;
    std::getline(std::ifstream{"/sys/devices/system/clocksource/clocksource0/current_clocksource"}, source);
    return source == "tsc";
}

} // namespace

CycleCounter CycleCounter::automatic() {
    static const CycleCounter chosen = kernelTrustsTsc() ? tsc() : monotonic();
    return chosen;
}

CycleCounter CycleCounter::tsc() {
#ifdef __x86_64__
    static const Cycles rate = calibrateTsc();
    return {readTsc, rate};
#else
    return monotonic();
#endif
}

CycleCounter CycleCounter::monotonic() noexcept { return {readMonotonic, 1'000'000'000}; }

} // namespace pinwheel
