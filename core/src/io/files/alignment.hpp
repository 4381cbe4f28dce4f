#pragma once

#include <cstdint>

namespace pinwheel::detail {

[[nodiscard]] constexpr std::uint64_t roundDown(std::uint64_t value, std::uint64_t alignment) noexcept {
    return value - value % alignment;
}

[[nodiscard]] constexpr std::uint64_t roundUp(std::uint64_t value, std::uint64_t alignment) noexcept {
    return roundDown(value + alignment - 1, alignment);
}

} // namespace pinwheel::detail
