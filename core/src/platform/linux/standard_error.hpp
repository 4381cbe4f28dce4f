#pragma once

#include <cstddef>
#include <string_view>

namespace pinwheel::detail {

/// Writes as much as stderr takes without waiting for its reader, and gives the count. It raises no SIGPIPE, and
/// changes nothing for the descriptor's other users. Any thread, also in a signal handler.
std::size_t writeToStderr(std::string_view text) noexcept;

} // namespace pinwheel::detail
