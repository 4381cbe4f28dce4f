#pragma once

#include <string>
#include <string_view>

namespace pinwheel::detail {

/// Escapes control characters and invalid UTF-8, so that `text` stays text on one line of a terminal or a log.
[[nodiscard]] std::string printable(std::string_view text);

} // namespace pinwheel::detail
