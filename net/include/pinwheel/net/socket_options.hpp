#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <optional>

namespace pinwheel {

/// The common settings of a socket. What is unset stays as it is. A plain value.
///
///     PINWHEEL_TRY(stream.setOptions({.keepAlive = 30s, .sendBufferSize = 1 << 20}));
struct SocketOptions {
    /// TCP: sends at once, rather than gather small writes in the kernel. On to begin with.
    std::optional<bool> noDelay = {};
    /// TCP: probes a peer that has been silent for this long, in whole seconds. Zero turns probing off.
    std::optional<Duration> keepAlive = {};
    /// TCP: closing resets the connection, and drops what is unsent.
    std::optional<bool> resetOnClose = {};
    /// The size of the kernel's buffer for output, in bytes. Linux doubles it, for its own bookkeeping.
    std::optional<int> sendBufferSize = {};
    /// The size of the kernel's buffer for input, likewise.
    std::optional<int> receiveBufferSize = {};
    /// UDP: allows sending to a broadcast address.
    std::optional<bool> broadcast = {};
};

namespace detail {
/// Stops at the first option that the kernel refuses.
[[nodiscard]] Result<void> applyOptions(int fd, const SocketOptions& options) noexcept;
} // namespace detail

} // namespace pinwheel
