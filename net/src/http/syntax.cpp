#include "http/syntax.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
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

    /// How many members `text` begins with.
    [[nodiscard]] std::size_t countLeading(std::string_view text) const noexcept {
        std::size_t count = 0;
        while (count != text.size() && members_[static_cast<unsigned char>(text[count])]) ++count;
        return count;
    }
    /// Removes the members that `text` begins with.
    void skip(std::string_view& text) const noexcept { text.remove_prefix(countLeading(text)); }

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

/// Whether `text` may stand between the brackets of a host. Some clients leave the zone in, as in "fe80::1%eth0".
bool isIpv6Literal(std::string_view text) noexcept {
    const std::string_view address = text.substr(0, text.find('%'));
    if (address.size() != text.size()) {
        std::string_view zone = text.substr(address.size() + 1);
        skipHostName(zone);
        if (!zone.empty()) return false;
    }

    std::array<char, INET6_ADDRSTRLEN> terminated{};
    if (address.size() >= terminated.size() || address.contains('\0')) return false;
    address.copy(terminated.data(), address.size());
    in6_addr parsed{};
    return inet_pton(AF_INET6, terminated.data(), &parsed) == 1;
}

/// The length of the token or the quoted string that `text` begins with. Zero if it begins with neither.
std::size_t extensionValueLength(std::string_view text) noexcept {
    if (!text.starts_with('"')) return tokenCharacters.countLeading(text);
    std::size_t at = 1;
    while (at < text.size()) {
        if (text[at] == '"') return at + 1;
        at += text[at] == '\\' ? 2 : 1; // a backslash quotes the next character
    }
    return 0;
}

/// What follows `delimiter` and the blanks around it. Nothing if `text` does not begin with them.
std::optional<std::string_view> afterDelimiter(std::string_view text, char delimiter) noexcept {
    blankCharacters.skip(text);
    if (!text.starts_with(delimiter)) return std::nullopt;
    text.remove_prefix(1);
    blankCharacters.skip(text);
    return text;
}

constexpr unsigned char deleteCharacter = 0x7f;

bool mayBeInFieldValue(char character) noexcept {
    const auto byte = static_cast<unsigned char>(character);
    return byte >= ' ' ? byte != deleteCharacter : byte == '\t';
}

/// Whether any of the eight bytes is a control character. Subtracting a limit from each byte at once sets the high bit
/// of the first that is below it.
bool hasControlCharacter(std::uint64_t bytes) noexcept {
    constexpr std::uint64_t eachByte = 0x0101'0101'0101'0101;
    const std::uint64_t belowSpace = bytes - eachByte * ' ';
    const std::uint64_t equalToDelete = (bytes ^ eachByte * deleteCharacter) - eachByte;
    const std::uint64_t highBitsOfAscii = ~bytes & eachByte * 0x80;
    return ((belowSpace | equalToDelete) & highBitsOfAscii) != 0;
}

} // namespace

std::size_t countTokenCharacters(std::string_view text) noexcept { return tokenCharacters.countLeading(text); }

std::size_t countFieldValueCharacters(std::string_view text) noexcept {
    std::size_t count = 0;
    for (std::uint64_t bytes = 0; text.size() - count >= sizeof bytes; count += sizeof bytes) {
        std::memcpy(&bytes, &text[count], sizeof bytes);
        if (hasControlCharacter(bytes)) break;
    }
    while (count != text.size() && mayBeInFieldValue(text[count])) ++count;
    return count;
}

bool isToken(std::string_view text) noexcept { return !text.empty() && countTokenCharacters(text) == text.size(); }

bool isFieldValue(std::string_view text) noexcept { return countFieldValueCharacters(text) == text.size(); }

bool isHost(std::string_view text) noexcept {
    if (text.starts_with('[')) {
        const std::size_t end = text.find(']');
        if (end == std::string_view::npos || !isIpv6Literal(text.substr(1, end - 1))) return false;
        text.remove_prefix(end + 1);
    } else {
        skipHostName(text);
    }
    if (text.starts_with(':')) {
        text.remove_prefix(1);
        portCharacters.skip(text);
    }
    return text.empty();
}

bool areChunkExtensions(std::string_view text) noexcept {
    while (!text.empty()) {
        const std::optional<std::string_view> fromName = afterDelimiter(text, ';');
        if (!fromName) return false;
        const std::size_t nameLength = tokenCharacters.countLeading(*fromName);
        if (nameLength == 0) return false;
        text = fromName->substr(nameLength);

        const std::optional<std::string_view> fromValue = afterDelimiter(text, '=');
        if (!fromValue) continue;
        const std::size_t valueLength = extensionValueLength(*fromValue);
        if (valueLength == 0) return false;
        text = fromValue->substr(valueLength);
    }
    return true;
}

std::string_view takeListElement(std::string_view& list) noexcept {
    listSeparators.skip(list);
    if (list.empty()) return {};
    std::string_view element = list.substr(0, list.find(','));
    list.remove_prefix(element.size());
    while (element.back() == ' ' || element.back() == '\t') element.remove_suffix(1);
    return element;
}

bool hasValidEscapes(std::string_view text) noexcept {
    for (std::size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
        if (!leadingEscape(text.substr(at))) return false;
    }
    return true;
}

bool appendDecoded(std::string& to, std::string_view text, PlusSign plus) {
    const bool isPlain = std::ranges::none_of(text, [](char c) { return c == '%' || c == '+'; });
    if (isPlain) {
        to += text;
        return true;
    }
    bool escapesAreValid = true;
    while (!text.empty()) {
        if (const std::optional<char> byte = leadingEscape(text)) {
            to += *byte;
            text.remove_prefix(escapeLength);
        } else {
            if (text[0] == '%') escapesAreValid = false;
            to += text[0] == '+' ? static_cast<char>(plus) : text[0];
            text.remove_prefix(1);
        }
    }
    return escapesAreValid;
}

} // namespace pinwheel::detail
