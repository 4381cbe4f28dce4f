#pragma once

// The small grammars of RFC 9110, 9112 and 3986. Each function takes time in proportion to its text.

#include <concepts>
#include <string>
#include <string_view>

namespace pinwheel::detail {

inline constexpr std::string_view crlf = "\r\n";

/// Whether `text` is `keyword` in any letter case. The keyword must have only small letters, digits, '-' and ':', and
/// the text no control character but a tab. Assuming so makes this quicker than `equalsIgnoringCase`.
[[nodiscard]] constexpr bool isKeyword(std::string_view text, std::string_view keyword) noexcept {
    if (text.size() != keyword.size()) return false;
    constexpr char caseBit = 0x20;
    for (std::size_t i = 0; i < keyword.size(); ++i) {
        if ((text[i] | caseBit) != keyword[i]) return false;
    }
    return true;
}

/// How many characters of a token `text` begins with.
[[nodiscard]] std::size_t countTokenCharacters(std::string_view text) noexcept;
/// How many characters come before the first control character that is no tab.
[[nodiscard]] std::size_t countFieldValueCharacters(std::string_view text) noexcept;

/// Whether `text` can be a method, or the name of a header.
[[nodiscard]] bool isToken(std::string_view text) noexcept;
/// Whether `text` has no control character but a tab, and so cannot end a header's line.
[[nodiscard]] bool isFieldValue(std::string_view text) noexcept;
/// Whether `text` is a name or an address, perhaps with a port. The name may be empty.
[[nodiscard]] bool isHost(std::string_view text) noexcept;
/// Whether `text` may follow a chunk's size on its line. The text must be a field value.
[[nodiscard]] bool areChunkExtensions(std::string_view text) noexcept;

/// Removes the first element from a comma-separated list, and gives it without the blanks around it. Empty elements
/// are skipped, so an empty result is the end of the list.
[[nodiscard]] std::string_view takeListElement(std::string_view& list) noexcept;

/// Calls `visit` with each element of a comma-separated list, as `takeListElement` gives them.
template <std::invocable<std::string_view> F>
void forEachListElement(std::string_view list, F visit) {
    while (!list.empty()) {
        const std::string_view element = takeListElement(list);
        if (!element.empty()) visit(element);
    }
}

/// Whether each '%' in `text` begins an escape.
[[nodiscard]] bool hasValidEscapes(std::string_view text) noexcept;

/// What a '+' stands for: itself in a path, and a space in a query.
enum class PlusSign : char { Literal = '+', Space = ' ' };

/// Appends `text` with its % escapes decoded, which never makes it longer. A '%' that begins no escape is kept, and
/// makes the result false.
[[nodiscard]] bool appendDecoded(std::string& to, std::string_view text, PlusSign plus);

} // namespace pinwheel::detail
