#pragma once

// Offsets in a file, and their alignment.

#include <cstddef>
#include <cstdint>
#include <limits>

namespace pinwheel::detail {

/// The kernel's offsets are signed.
inline constexpr std::uint64_t longestFile = std::numeric_limits<std::int64_t>::max();

/// A buffered file's alignment is 1.
[[nodiscard]] constexpr bool isAlignmentOfDirectFile(std::size_t alignment) noexcept { return alignment != 1; }

[[nodiscard]] constexpr std::uint64_t roundDown(std::uint64_t value, std::uint64_t alignment) noexcept {
    return value - value % alignment;
}

[[nodiscard]] constexpr std::uint64_t roundUp(std::uint64_t value, std::uint64_t alignment) noexcept {
    return roundDown(value + alignment - 1, alignment);
}

} // namespace pinwheel::detail
