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
    // `find_first_not_of` would call `memchr` for each character.
    constexpr auto isBlank = [](char character) { return std::ranges::find(blanks, character) != blanks.end(); };
    while (!text.empty() && isBlank(text.front())) text.remove_prefix(1);
    while (!text.empty() && isBlank(text.back())) text.remove_suffix(1);
    return text;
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

// These are for ASCII, whatever the locale.

[[nodiscard]] constexpr char toLower(char letter) noexcept {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

[[nodiscard]] inline std::string lowered(std::string_view text) {
    std::string result{text};
    for (char& letter : result) letter = toLower(letter);
    return result;
}

[[nodiscard]] constexpr bool equalsIgnoringCase(std::string_view left, std::string_view right) noexcept {
    return std::ranges::equal(left, right, {}, toLower, toLower);
}

} // namespace pinwheel::detail
