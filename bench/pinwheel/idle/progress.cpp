#include "progress.hpp"

#include "../status_line.hpp"

#include <fmt/format.h>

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
    if (!StatusLine::isVisible() && recording == nullptr) return;
    const Duration interval = recording != nullptr ? std::max<Duration>(length / samples, std::chrono::milliseconds{20})
                                                   : std::chrono::milliseconds{200};
    thread_ = std::jthread{[=, &runtime](const std::stop_token& stop) {
        const StatusLine line;
        const Utilization start = runtime.utilization();
        Utilization previous = start;
        for (;;) {
            sleepUnlessStopped(interval, stop);
            if (stop.stop_requested()) break;
            const Utilization latest = runtime.utilization();
            if (recording != nullptr) recording->push_back(latest - previous);
            previous = latest;
            const Utilization soFar = latest - start;
            line.show(fmt::format("{}: {:.1f} of {:.1f} s, {:.0f}% busy", title, soFar.seconds(),
                                  std::chrono::duration<double>{length}.count(), 100 * soFar.total.busyRatio()));
        }
    }};
}

} // namespace pinwheel::cli
