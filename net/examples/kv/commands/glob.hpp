#pragma once

#include <string_view>

namespace kv {

/// Whether one of Redis's patterns matches `name`, in any letter case. They have `*`, `?`, `[a-z]`, `[^a-z]` and `\`.
///
/// The name is one of the server's own: in lower case, and shorter than 64 bytes. The time is linear in the pattern's
/// length. May wait; fibers only.
[[nodiscard]] bool matchesGlob(std::string_view pattern, std::string_view name);

/// Whether the word has a wildcard. May wait; fibers only.
[[nodiscard]] bool isGlob(std::string_view word);

} // namespace kv
