#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

inline constexpr std::string_view blanks = " \t\r\n";

[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) noexcept {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// What lies between blanks. Unlike a stream, this function does not depend on the global locale.
[[nodiscard]] inline std::vector<std::string> splitWords(std::string_view text) {
    std::vector<std::string> words;
    text = trimmed(text);
    while (!text.empty()) {
        const std::string_view word = text.substr(0, text.find_first_of(blanks));
        words.emplace_back(word);
        text = trimmed(text.substr(word.size()));
    }
    return words;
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
