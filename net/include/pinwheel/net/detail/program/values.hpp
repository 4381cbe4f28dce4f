#pragma once

// The parsers of flags' values that <pinwheel/program.hpp> does not offer. Each throws `std::invalid_argument`, naming
// the value and what is allowed.

#include <pinwheel/core/time.hpp>

#include <initializer_list>
#include <span>
#include <string_view>

namespace pinwheel::detail {

/// Throws "`text` is not `expected`", with `text` quoted and escaped.
[[noreturn]] void refuseValue(std::string_view text, std::string_view expected);

/// As `program::parseDuration`, but refuses zero.
[[nodiscard]] Duration parsePositiveDuration(std::string_view text);

/// The index of `text` among `words`, in any letter case.
[[nodiscard]] std::size_t parseChoice(std::string_view text, std::span<const std::string_view> words);
[[nodiscard]] inline std::size_t parseChoice(std::string_view text, std::initializer_list<std::string_view> words) {
    return parseChoice(text, std::span{words});
}

} // namespace pinwheel::detail
