#include "progress.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <condition_variable>
#include <mutex>

namespace pinwheel::cli {
namespace {

void sleepUnlessStopped(Duration length, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any neverNotified;
    neverNotified.wait_for(lock, stop, length, [] { return false; });
}

} // namespace

Progress::Progress(const Runtime& runtime, const std::string& title, Duration length,
                   std::vector<Utilization>* recording, int samples) {
    const bool shows = isatty(STDERR_FILENO) != 0;
    if (!shows && recording == nullptr) return;
    const Duration interval = recording != nullptr ? std::max<Duration>(length / samples, std::chrono::milliseconds{20})
                                                   : std::chrono::milliseconds{200};
    thread_ = std::jthread{[=, &runtime](const std::stop_token& stop) {
        const Utilization start = runtime.utilization();
        Utilization previous = start;
        for (;;) {
            sleepUnlessStopped(interval, stop);
            if (stop.stop_requested()) break;
            const Utilization latest = runtime.utilization();
            if (recording != nullptr) recording->push_back(latest - previous);
            previous = latest;
            if (!shows) continue;
            const Utilization soFar = latest - start;
            fmt::print(stderr, "\r{}: {:.1f} of {:.1f} s, {:.0f}% busy\033[K", title, soFar.seconds(),
                       std::chrono::duration<double>{length}.count(), 100 * soFar.total.busyRatio());
        }
        if (shows) fmt::print(stderr, "\r\033[K");
    }};
}

} // namespace pinwheel::cli
