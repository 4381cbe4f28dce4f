#pragma once

// What both directions of a WebSocket share.

#include <wslay/wslay.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace pinwheel::detail {

/// A client masks the frames that it sends, and a server does not.
enum class WebSocketRole : std::uint8_t { Server, Client };

inline constexpr std::size_t longestControlPayload = 125;

/// Whether a close frame may carry this code (RFC 6455, section 7.4, and IANA's registry).
[[nodiscard]] constexpr bool isSendableCloseCode(int code) noexcept {
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999);
}

[[nodiscard]] bool isUtf8(std::string_view text) noexcept;

} // namespace pinwheel::detail
