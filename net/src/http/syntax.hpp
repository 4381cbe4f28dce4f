#pragma once

// The small grammars of RFC 9110, 9112 and 3986. Each function takes time in proportion to its text.

#include <string>
#include <string_view>

namespace pinwheel::detail {

inline constexpr std::string_view crlf = "\r\n";

/// Whether `text` is `keyword` in any letter case. It is quicker than `equalsIgnoringCase` because it assumes more: the
/// keyword has only small letters, digits, '-' and ':', and the text has no control character but a tab.
[[nodiscard]] constexpr bool isKeyword(std::string_view text, std::string_view keyword) noexcept {
    if (text.size() != keyword.size()) return false;
    constexpr char caseBit = 0x20;
    for (std::size_t i = 0; i < keyword.size(); ++i) {
        if ((text[i] | caseBit) != keyword[i]) return false;
    }
    return true;
}

[[nodiscard]] bool isToken(std::string_view text) noexcept;
[[nodiscard]] bool isFieldValue(std::string_view text) noexcept;
/// A name or an address, and perhaps a port. The name may be empty.
[[nodiscard]] bool isHost(std::string_view text) noexcept;
/// All that follows a chunk's size on its line. The text must be a field value.
[[nodiscard]] bool areChunkExtensions(std::string_view text) noexcept;

/// Removes the first element from a comma-separated list, and gives it without the blanks around it. Empty elements
/// are skipped, so an empty result is the end of the list.
[[nodiscard]] std::string_view takeListElement(std::string_view& list) noexcept;

/// Appends `text` decoded, which is never longer, with `plus` for each '+'. False if it has a '%' that begins no
/// escape, which is kept.
bool appendDecoded(std::string& to, std::string_view text, char plus);

} // namespace pinwheel::detail
