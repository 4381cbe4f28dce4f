#include "http/syntax.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

namespace pinwheel::detail {
namespace {

class CharacterSet {
public:
    consteval CharacterSet(std::initializer_list<std::string_view> groups) {
        for (const std::string_view group : groups) {
            for (const char member : group) members_[static_cast<unsigned char>(member)] = true;
        }
    }

    /// Removes the members that `text` begins with, and gives their count.
    std::size_t skip(std::string_view& text) const noexcept {
        std::size_t count = 0;
        while (count != text.size() && members_[static_cast<unsigned char>(text[count])]) ++count;
        text.remove_prefix(count);
        return count;
    }

private:
    std::array<bool, 256> members_{};
};

constexpr std::string_view asciiDigits = "0123456789";
constexpr std::string_view asciiLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr CharacterSet tokenCharacters{asciiLetters, asciiDigits, "!#$%&'*+-.^_`|~"};
constexpr CharacterSet hostNameCharacters{asciiLetters, asciiDigits, "-._~!$&'()*+,;="};
constexpr CharacterSet portCharacters{asciiDigits};
constexpr CharacterSet blankCharacters{" \t"};
constexpr CharacterSet listSeparators{" \t,"};

constexpr std::size_t escapeLength = 3;

bool skipCharacter(std::string_view& text, char wanted) noexcept {
    if (!text.starts_with(wanted)) return false;
    text.remove_prefix(1);
    return true;
}

/// The byte of the escape, such as "%2F", that `text` begins with.
std::optional<char> leadingEscape(std::string_view text) noexcept {
    if (text.size() < escapeLength || text[0] != '%') return std::nullopt;
    const char* const end = text.data() + escapeLength;
    unsigned char byte = 0;
    if (std::from_chars(text.data() + 1, end, byte, 16).ptr != end) return std::nullopt;
    return static_cast<char>(byte);
}

void skipHostName(std::string_view& text) noexcept {
    hostNameCharacters.skip(text);
    while (leadingEscape(text)) {
        text.remove_prefix(escapeLength);
        hostNameCharacters.skip(text);
    }
}

/// What stands between the brackets. Some clients leave the zone in, as in "fe80::1%eth0".
bool isIpv6Literal(std::string_view text) noexcept {
    const std::string_view address = text.substr(0, text.find('%'));
    std::string_view zone = text.substr(address.size());
    if (skipCharacter(zone, '%')) skipHostName(zone);
    if (!zone.empty()) return false;

    std::array<char, INET6_ADDRSTRLEN> terminated{};
    if (address.size() >= terminated.size() || address.contains('\0')) return false;
    address.copy(terminated.data(), address.size());
    in6_addr parsed{};
    return inet_pton(AF_INET6, terminated.data(), &parsed) == 1;
}

/// A token or a quoted string.
bool skipExtensionValue(std::string_view& text) noexcept {
    if (!skipCharacter(text, '"')) return tokenCharacters.skip(text) != 0;
    while (!skipCharacter(text, '"')) {
        skipCharacter(text, '\\');
        if (text.empty()) return false;
        text.remove_prefix(1);
    }
    return true;
}

/// Blanks may stand around a delimiter. Those that lead to none are left.
bool skipDelimiter(std::string_view& text, char delimiter) noexcept {
    std::string_view rest = text;
    blankCharacters.skip(rest);
    if (!skipCharacter(rest, delimiter)) return false;
    blankCharacters.skip(rest);
    text = rest;
    return true;
}

} // namespace

bool isToken(std::string_view text) noexcept { return tokenCharacters.skip(text) != 0 && text.empty(); }

bool isFieldValue(std::string_view text) noexcept {
    return std::ranges::all_of(text, [](unsigned char c) { return c == '\t' || (c >= ' ' && c != 0x7f); });
}

bool isHost(std::string_view text) noexcept {
    if (skipCharacter(text, '[')) {
        const std::size_t end = text.find(']');
        if (end == std::string_view::npos || !isIpv6Literal(text.substr(0, end))) return false;
        text.remove_prefix(end + 1);
    } else {
        skipHostName(text);
    }
    if (skipCharacter(text, ':')) portCharacters.skip(text);
    return text.empty();
}

bool areChunkExtensions(std::string_view text) noexcept {
    while (skipDelimiter(text, ';')) {
        const bool hasName = tokenCharacters.skip(text) != 0;
        if (!hasName) return false;
        const bool hasValue = skipDelimiter(text, '=');
        if (hasValue && !skipExtensionValue(text)) return false;
    }
    return text.empty();
}

std::string_view takeListElement(std::string_view& list) noexcept {
    listSeparators.skip(list);
    if (list.empty()) return {};
    std::string_view element = list.substr(0, list.find(','));
    list.remove_prefix(element.size());
    while (element.back() == ' ' || element.back() == '\t') element.remove_suffix(1);
    return element;
}

bool appendDecoded(std::string& to, std::string_view text, char plus) {
    bool clean = true;
    while (!text.empty()) {
        if (const std::optional<char> byte = leadingEscape(text)) {
            to += *byte;
            text.remove_prefix(escapeLength);
        } else {
            clean &= text[0] != '%';
            to += text[0] == '+' ? plus : text[0];
            text.remove_prefix(1);
        }
    }
    return clean;
}

} // namespace pinwheel::detail
