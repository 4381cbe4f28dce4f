#include "platform/linux/linux_platform.hpp"

#include <sys/prctl.h>

#include <fstream>
#include <limits>
#include <string>
#include <thread>

namespace pinwheel::detail {
namespace {

Cycles readMonotonic() noexcept { return static_cast<Cycles>(Clock::now().time_since_epoch().count()); }

#ifdef __x86_64__
Cycles readTsc() noexcept { return __builtin_ia32_rdtsc(); }

struct Instant {
    Cycles tsc;
    Cycles nanoseconds;
};

/// Reads both clocks at once. An interrupted try is slow and wrong, so the quickest of several is kept.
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

CycleCounter monotonicCounter() noexcept { return {readMonotonic, 1'000'000'000}; }

CycleCounter tscCounter() {
#ifdef __x86_64__
    static const Cycles rate = calibrateTsc();
    return {readTsc, rate};
#else
    return monotonicCounter();
#endif
}

CycleCounter bestCounter() {
    static const CycleCounter chosen = kernelTrustsTsc() ? tscCounter() : monotonicCounter();
    return chosen;
}

} // namespace

Clock::time_point LinuxPlatform::monotonicTime() noexcept { return Clock::now(); }

std::chrono::sys_seconds LinuxPlatform::calendarTime() noexcept {
    // `time` reads one word that the kernel keeps up to date, so it is cheaper than `system_clock::now`.
    return std::chrono::sys_seconds{std::chrono::seconds{std::time(nullptr)}};
}

std::chrono::system_clock::time_point LinuxPlatform::exactCalendarTime() noexcept {
    return std::chrono::system_clock::now();
}

CycleCounter LinuxPlatform::cycleCounter(CycleSource source) {
    if (source == CycleSource::Automatic) return bestCounter();
    return source == CycleSource::Tsc ? tscCounter() : monotonicCounter();
}

ReactorCounter LinuxPlatform::counterForReactor(const CycleCounter& configured) noexcept {
    return {.counter = configured, .readBetweenSteps = configured.read, .readUnnoticed = configured.read};
}

void LinuxPlatform::sleep(Duration length) noexcept {
    const timespec request = toTimespec(length);
    nanosleep(&request, nullptr);
}

Duration LinuxPlatform::exchangeTimerSlack(Duration slack) noexcept {
    const Duration previous{prctl(PR_GET_TIMERSLACK)};
    if (slack > Duration::zero()) prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack.count()));
    return previous;
}

} // namespace pinwheel::detail
