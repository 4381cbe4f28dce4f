#include <pinwheel/core/log.hpp>

#include "platform/linux/standard_error.hpp"

#include <pinwheel/core/detail/diag/logging.hpp>
#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/detail/platform/platform.hpp>

#include <fmt/format.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

namespace pinwheel {
namespace {

/// A sink can be replaced while another thread is inside it, so each caller shares ownership.
struct CurrentSink {
    std::mutex mutex;
    std::shared_ptr<const LogSink> sink;
};

/// Threads may log during exit, so the current sink is never destroyed.
union NeverDestroyed {
    constexpr NeverDestroyed() : value{} {}
    ~NeverDestroyed() {} // NOLINT(modernize-use-equals-default): that would be deleted
    CurrentSink value;
};
constinit NeverDestroyed currentSink;

CurrentSink& current() noexcept { return currentSink.value; }

/// The default sink.
class StderrSink {
public:
    void write(LogLevel level, std::string_view line) {
        if (level == LogLevel::Info) return;
        const std::lock_guard lock{mutex_};
        bool written = reportDropped(); // first, so that the log shows where the gap was
        if (written) written = writeLine(level, line);
        if (!written) countDropped();
    }

    void countDropped() noexcept { dropped_.fetch_add(1, std::memory_order_relaxed); }

private:
    /// False if there were dropped lines, and stderr did not take their count either.
    [[nodiscard]] bool reportDropped() {
        const std::uint64_t count = dropped_.load(std::memory_order_relaxed);
        if (count == 0) return true;
        const bool written = writeLine(LogLevel::Warning, fmt::format("lines dropped from this log: {}", count));
        if (written) dropped_.fetch_sub(count, std::memory_order_relaxed);
        return written;
    }

    /// False unless the whole line was written.
    [[nodiscard]] bool writeLine(LogLevel level, std::string_view line) {
        const char* severity = level == LogLevel::Error ? "error" : "warning";
        const std::string text = fmt::format("{}pinwheel: {}: {}\n", lastWasCut_ ? "\n" : "", severity, line);
        const std::size_t written = detail::writeToStderr(text);
        if (written != 0) lastWasCut_ = text[written - 1] != '\n';
        return written == text.size();
    }

    std::mutex mutex_;
    std::atomic<std::uint64_t> dropped_ = 0; ///< Since the last report. It orders nothing.
    bool lastWasCut_ = false;
};
constinit StderrSink stderrSink;

} // namespace

void detail::countDroppedLogLine() noexcept { stderrSink.countDropped(); }

LogSink setLogSink(LogSink sink) {
    auto next = sink ? std::make_shared<const LogSink>(std::move(sink)) : nullptr;
    const std::lock_guard lock{current().mutex};
    const auto previous = std::exchange(current().sink, std::move(next));
    return previous ? *previous : LogSink{};
}

void logMessage(LogLevel level, std::string_view message) noexcept {
    if (detail::platform().processIsKilled()) return;

    std::unique_lock lock{current().mutex};
    const auto sink = current().sink;
    lock.unlock();
    try {
        const std::string line = detail::printable(message);
        if (sink) {
            (*sink)(level, line);
        } else {
            stderrSink.write(level, line);
        }
    } catch (const std::bad_alloc&) {
        detail::countDroppedLogLine();
    }
}

} // namespace pinwheel
