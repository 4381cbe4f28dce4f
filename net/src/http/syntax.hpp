#pragma once

// The character classes of RFC 9110, and percent-encoding.

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

namespace pinwheel::detail {

[[nodiscard]] constexpr bool isAlphanumericOr(std::string_view others, char c) noexcept {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || others.contains(c);
}

[[nodiscard]] constexpr bool isToken(std::string_view text) noexcept {
    return !text.empty() && std::ranges::all_of(text, [](char c) { return isAlphanumericOr("-!#$%&'*+.^_`|~", c); });
}

[[nodiscard]] constexpr bool isHost(std::string_view text) noexcept {
    return std::ranges::all_of(text, [](char c) { return isAlphanumericOr(".:-[]_~%!$&'()*+,;=", c); });
}

[[nodiscard]] constexpr bool isFieldValue(std::string_view text) noexcept {
    return std::ranges::all_of(text, [](unsigned char c) { return c == '\t' || (c >= ' ' && c != 0x7f); });
}

/// Appends `text` decoded, which is never longer, with `plus` for each '+'. False if it has a '%' that begins no
/// escape, which is kept.
inline bool appendDecoded(std::string& to, std::string_view text, char plus) {
    bool clean = true;
    for (std::size_t i = 0; i < text.size(); ++i) {
        unsigned char byte = 0;
        if (text[i] == '%' && text.size() - i > 2 &&
            std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2) {
            to += static_cast<char>(byte);
            i += 2;
        } else {
            clean &= text[i] != '%';
            to += text[i] == '+' ? plus : text[i];
        }
    }
    return clean;
}

} // namespace pinwheel::detail
