#pragma once

// Messages of last resort. They must reach the real stderr whatever state the program is in, so they bypass Platform.

#include <array>
#include <cstddef>
#include <string_view>

namespace pinwheel::detail {

/// Writes as much as stderr takes without waiting for its reader, and gives the count. It raises no SIGPIPE, and
/// changes nothing for the descriptor's other users. Any thread, also in a signal handler.
std::size_t writeToStderr(std::string_view text) noexcept;

/// The calling thread's name, ended by a NUL. Any thread, also in a signal handler.
[[nodiscard]] std::array<char, 16> thisThreadsName() noexcept;

} // namespace pinwheel::detail
