#pragma once

#include <algorithm>
#include <initializer_list>

namespace pinwheel::detail {

/// The value need not have the choices' type: an error code can be compared with `std::errc`s.
template <typename Choice, typename Value>
    requires requires(const Value& value, const Choice& choice) { value == choice; }
[[nodiscard]] constexpr bool isAnyOf(const Value& value, std::initializer_list<Choice> choices) noexcept {
    return std::ranges::any_of(choices, [&](const Choice& choice) { return value == choice; });
}

} // namespace pinwheel::detail
