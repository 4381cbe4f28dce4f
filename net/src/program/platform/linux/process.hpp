#pragma once

// What a program asks of its own process.

#include <string_view>

namespace pinwheel::detail {

/// Raises the soft limit on open descriptors, which is often only 1,024, to the hard limit.
void raiseDescriptorLimit() noexcept;

/// Writes to stdout and flushes it, since a parent process may be waiting for the line on a pipe.
void announce(std::string_view text) noexcept;

/// Sends a state such as "READY=1" to `NOTIFY_SOCKET`, if that is set, and logs a failure. Never blocks.
void notifyServiceManager(std::string_view state);

/// The signal that `--stall-backtrace` sends to a stalled shard.
[[nodiscard]] int stallBacktraceSignal() noexcept;

} // namespace pinwheel::detail
