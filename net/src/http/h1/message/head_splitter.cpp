#include "http/h1/message/head_splitter.hpp"

#include "http/syntax.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>

namespace pinwheel::detail {
namespace {

constexpr auto malformedRequest = refused(400, "the request is malformed");

struct HttpVersion {
    int majorNumber = 0;
    int minorNumber = 0;
};

/// Removes the version, and the space before it, from the end of a request line.
std::optional<HttpVersion> takeVersion(std::string_view& line) noexcept {
    constexpr std::string_view shape = " HTTP/1.1";
    if (line.size() < shape.size()) return std::nullopt;
    const std::string_view text = line.substr(line.size() - shape.size());
    const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
    if (!text.starts_with(" HTTP/") || !isDigit(text[6]) || text[7] != '.' || !isDigit(text[8])) return std::nullopt;
    line.remove_suffix(shape.size());
    return HttpVersion{text[6] - '0', text[8] - '0'};
}

/// Removes a token and the `delimiter` after it, and gives the token. Empty if `text` does not begin with them.
std::string_view takeTokenBefore(char delimiter, std::string_view& text) noexcept {
    const std::size_t length = countTokenCharacters(text);
    if (length == text.size() || text[length] != delimiter) return {};
    const std::string_view token = text.substr(0, length);
    text.remove_prefix(length + 1);
    return token;
}

Refusable<> takeRequestLine(std::string_view& text, RequestHead& head) noexcept {
    std::string_view line = text.substr(0, countFieldValueCharacters(text));
    text.remove_prefix(line.size());
    if (!text.starts_with(crlf)) return malformedRequest;
    text.remove_prefix(crlf.size());

    const std::optional<HttpVersion> version = takeVersion(line);
    if (!version) return malformedRequest;
    if (version->majorNumber != 1) return refused(505, "this server speaks HTTP/1.1");

    const std::string_view method = takeTokenBefore(' ', line);
    const bool hasBlank = std::ranges::any_of(line, [](char c) { return c == ' ' || c == '\t'; });
    if (method.empty() || line.empty() || hasBlank) return malformedRequest;
    head.method = method;
    head.target = line;
    head.isHttp11 = version->minorNumber != 0; // a later 1.x is compatible with 1.1
    return {};
}

} // namespace

std::optional<HttpField> takeHeaderLine(std::string_view& text) noexcept {
    const std::string_view name = takeTokenBefore(':', text);
    if (name.empty()) return std::nullopt;
    const std::string_view value = text.substr(0, countFieldValueCharacters(text));
    text.remove_prefix(value.size());

    if (text.starts_with('\r')) text.remove_prefix(1);
    if (!text.starts_with('\n')) return std::nullopt;
    text.remove_prefix(1);
    return HttpField{name, trimmed(value)};
}

Refusable<> splitRequestHead(std::string_view text, RequestHead& head) {
    const Refusable<> requestLine = takeRequestLine(text, head);
    if (!requestLine) return requestLine;
    while (text != crlf) {
        const std::optional<HttpField> header = takeHeaderLine(text);
        if (!header) return malformedRequest;
        head.headers.push_back(*header);
    }
    return {};
}

} // namespace pinwheel::detail
