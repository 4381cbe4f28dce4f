#pragma once

// The parts of a WebSocket's handshake that need no connection (RFC 6455, section 4).

#include <pinwheel/net/web_socket.hpp>

#include <string>
#include <string_view>

namespace pinwheel::detail {

inline constexpr std::string_view webSocketVersion = "13";

/// Throws `std::invalid_argument`.
void requireValidOptions(const WebSocketOptions& options);

/// A new value for `Sec-WebSocket-Key`.
[[nodiscard]] std::string makeWebSocketKey();
/// Whether `key` is 16 bytes in base64.
[[nodiscard]] bool isWebSocketKey(std::string_view key) noexcept;
/// The `Sec-WebSocket-Accept` that answers a valid key.
[[nodiscard]] std::string acceptanceOf(std::string_view key);

/// Whether the options let a page of that origin connect to `host`.
[[nodiscard]] bool allowsOrigin(const WebSocketOptions& options, std::string_view origin, std::string_view host);

} // namespace pinwheel::detail
