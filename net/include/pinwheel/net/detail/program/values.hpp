#pragma once

// The values that flags take, as people type them. Each parser throws `std::invalid_argument`, naming the value and
// what is allowed.

#include <pinwheel/core/time.hpp>
#include <pinwheel/net/address.hpp>

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

namespace pinwheel::program {

/// Such as "3s", "1.5 ms" or "200US", up to a year. Only zero may go without a unit.
[[nodiscard]] Duration parseDuration(std::string_view text);
[[nodiscard]] Duration parsePositiveDuration(std::string_view text);

[[nodiscard]] unsigned parseCount(std::string_view text, unsigned least, unsigned most);

/// Such as "25, 75%", as ratios.
[[nodiscard]] std::vector<double> parsePercentages(std::string_view text);

/// The index of the word, in any letter case.
[[nodiscard]] std::size_t parseChoice(std::string_view text, std::span<const std::string_view> words);
[[nodiscard]] inline std::size_t parseChoice(std::string_view text, std::initializer_list<std::string_view> words) {
    return parseChoice(text, std::span{words});
}

/// As `Address::parse`, and also "localhost:80".
[[nodiscard]] Address parseAddress(std::string_view text);

} // namespace pinwheel::program
