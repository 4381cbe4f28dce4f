#pragma once

#include <string>

namespace pinwheel::detail {

/// `text` as a JSON string, with U+FFFD in place of bytes that are not UTF-8.
[[nodiscard]] std::string quotedAsJson(const std::string& text);

} // namespace pinwheel::detail
