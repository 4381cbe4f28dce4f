#include <pinwheel/core/log.hpp>

#include <pinwheel/core/detail/label.hpp>

#include <fmt/format.h>

#include <cstdio>
#include <memory>
#include <mutex>
#include <utility>

namespace pinwheel {
namespace {

/// Shared, so that a sink can be replaced while another thread is inside it.
struct CurrentSink {
    std::mutex mutex;
    std::shared_ptr<const LogSink> sink;
};

CurrentSink& current() {
    static auto* const instance = new CurrentSink; // never destroyed: threads may log during exit
    return *instance;
}

void writeToStderr(LogLevel level, std::string_view line) {
    if (level == LogLevel::Info) return;
    const std::string text = fmt::format("pinwheel: {}: {}\n", level == LogLevel::Error ? "error" : "warning", line);
    (void)std::fputs(text.c_str(), stderr);
}

} // namespace

LogSink setLogSink(LogSink sink) {
    auto next = sink ? std::make_shared<const LogSink>(std::move(sink)) : nullptr;
    const std::lock_guard lock{current().mutex};
    const auto previous = std::exchange(current().sink, std::move(next));
    return previous ? *previous : LogSink{};
}

void logMessage(LogLevel level, std::string_view message) noexcept {
    std::unique_lock lock{current().mutex};
    const auto sink = current().sink;
    lock.unlock();
    const std::string line = detail::printable(message);
    if (sink) {
        (*sink)(level, line);
    } else {
        writeToStderr(level, line);
    }
}

} // namespace pinwheel
