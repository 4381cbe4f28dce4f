#include "progress.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <condition_variable>
#include <mutex>

namespace pinwheel::program {

Progress::Progress(const Runtime& runtime, const std::string& title, Duration length) {
    if (isatty(STDERR_FILENO) == 0) return;
    thread_ = std::jthread{[&runtime, title, length](const std::stop_token& stop) {
        const Utilization start = runtime.utilization();
        std::mutex mutex;
        std::unique_lock lock{mutex};
        std::condition_variable_any never;
        while (!never.wait_for(lock, stop, std::chrono::milliseconds{200}, [&] { return stop.stop_requested(); })) {
            const Utilization soFar = runtime.utilization() - start;
            fmt::print(stderr, "\r{}: {:.1f} of {:.1f} s, {:.0f}% busy\033[K", title, soFar.seconds(),
                       std::chrono::duration<double>{length}.count(), 100 * soFar.total.busyRatio());
        }
        fmt::print(stderr, "\r\033[K");
    }};
}

} // namespace pinwheel::program
