#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace pinwheel::detail {

[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) noexcept {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Empty unless all of `text` is one decimal number that fits.
template <typename Number>
[[nodiscard]] std::optional<Number> parseNumber(std::string_view text) noexcept {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

/// For ASCII, whatever the locale.
[[nodiscard]] constexpr bool equalsIgnoringCase(std::string_view left, std::string_view right) noexcept {
    constexpr auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter; };
    return std::ranges::equal(left, right, {}, lower, lower);
}

} // namespace pinwheel::detail
