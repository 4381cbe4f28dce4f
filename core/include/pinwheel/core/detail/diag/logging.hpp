#pragma once

#include <pinwheel/core/log.hpp>

#include <concepts>
#include <new>

namespace pinwheel::detail {

/// For a line that never reached a sink. The default sink reports the count with its next line. Any thread.
void countDroppedLogLine() noexcept;

/// `logMessage(level, make())`, for code that must not throw. If there is no memory for the line, it is dropped.
template <std::invocable F>
void logMadeMessage(LogLevel level, F make) noexcept {
    try {
        logMessage(level, make());
    } catch (const std::bad_alloc&) {
        countDroppedLogLine();
    }
}

} // namespace pinwheel::detail
