#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace pinwheel {

/// How much a line of the log matters.
enum class LogLevel : std::uint8_t {
    Info,    ///< Normal events, which the default sink leaves out.
    Warning, ///< Something is wrong, and the library carries on.
    Error,   ///< Something failed, and no caller could be told.
};

/// Receives one line, without its line break. A sink is called on whichever thread logs, perhaps on several at once,
/// and must neither wait nor throw.
using LogSink = std::function<void(LogLevel, std::string_view)>;

/// Sends all that the library logs to `sink`, and gives back the one before. An empty sink restores the default,
/// which writes warnings and errors to stderr. What a full or broken stderr does not take at once is dropped, and the
/// number of dropped lines goes out with the next line. Never waits; any thread.
LogSink setLogSink(LogSink sink);

/// Hands a line to the sink, with control characters escaped. Never waits; any thread.
void logMessage(LogLevel level, std::string_view message) noexcept;

} // namespace pinwheel
