#pragma once

// Copying a file's bytes never waits, and yet must not keep the loop waiting.

#include <pinwheel/core/detail/sched/budget.hpp>

#include <cstddef>

namespace pinwheel::detail {

/// The most to copy between two chances to yield. It takes about one slice of the loop.
inline constexpr std::size_t longestCopy = std::size_t{128} << 10U;

[[nodiscard]] constexpr Cost costOfCopying(std::size_t bytes) noexcept {
    constexpr std::size_t asSlowAsSystemCall = 4096;
    return bytes < asSlowAsSystemCall ? Cost::Memory : Cost::SystemCall;
}

} // namespace pinwheel::detail
