#include "http/request/target.hpp"

#include "http/syntax.hpp"

#include <algorithm>
#include <ranges>

namespace pinwheel::detail {
namespace {

/// HTTP/1.0 may leave the header out.
void setHostHeader(std::vector<HttpField>& headers, std::string_view host) {
    const auto header =
        std::ranges::find_if(headers, [](const HttpField& each) { return isKeyword(each.name, "host"); });
    if (header != headers.end()) {
        header->value = host;
    } else {
        headers.push_back({"Host", host});
    }
}

/// Removes the scheme and the host from the start of `url`, and gives the host.
Refusable<std::string_view> takeOrigin(std::string_view& url) noexcept {
    constexpr std::string_view separator = "://";
    const std::string_view scheme = url.substr(0, url.find(separator));
    const bool isHttp = isKeyword(scheme, "http") || isKeyword(scheme, "https");
    if (!isHttp || scheme.size() == url.size()) return refused(400, "the target must be a path or an http URL");
    url.remove_prefix(scheme.size() + separator.size());

    const std::string_view host = url.substr(0, url.find_first_of("/?"));
    if (host.empty() || host.starts_with(':') || !isHost(host)) return refused(400, "the target's host is malformed");
    url.remove_prefix(host.size());
    return host;
}

void setPath(RequestHead& head, std::string_view path) {
    head.rawPath = path;
    head.path = path;
    std::string_view rest = path;
    while (!rest.empty()) {
        rest.remove_prefix(1); // the slash
        const std::string_view segment = rest.substr(0, rest.find('/'));
        rest.remove_prefix(segment.size());
        head.segments.push_back(segment);
    }
}

/// An escaped slash must stay within its segment, so the path is split first and decoded afterwards.
Refusable<> decodePath(RequestHead& head) {
    for (std::string_view& segment : head.segments) {
        head.decoded += '/';
        const std::size_t start = head.decoded.size();
        const bool escapesAreValid = appendDecoded(head.decoded, segment, PlusSign::Literal);
        if (!escapesAreValid) return refused(400, "the path has a malformed % escape");
        segment = std::string_view{head.decoded}.substr(start);
    }
    head.path = head.decoded;
    // The protocol lets a zero byte come only as an escape.
    if (head.path.contains('\0')) return refused(400, "the path has a zero byte");
    return {};
}

/// Appends to `decoded`, and gives a view of what was appended.
std::string_view decodeQueryText(std::string_view text, std::string& decoded) {
    const std::size_t start = decoded.size();
    // Browsers send a lone % as it was typed, so in a query a malformed escape is no error.
    (void)appendDecoded(decoded, text, PlusSign::Space);
    return std::string_view{decoded}.substr(start);
}

void parseQuery(std::string_view query, RequestHead& head) {
    for (const auto part : std::views::split(query, '&')) {
        const std::string_view pair{part.begin(), part.end()};
        if (pair.empty()) continue;
        const std::string_view name = pair.substr(0, pair.find('='));
        const std::string_view value = pair.substr(std::min(name.size() + 1, pair.size()));
        const std::string_view decodedName = decodeQueryText(name, head.decoded);
        const std::string_view decodedValue = decodeQueryText(value, head.decoded);
        head.query.push_back({decodedName, decodedValue});
    }
}

} // namespace

std::string_view rawTextOf(const PathParameter& parameter, const RequestHead& head) noexcept {
    std::string_view rest = head.rawPath;
    for (std::size_t i = 0; i <= parameter.firstSegment; ++i) {
        const std::size_t slash = rest.find('/');
        if (slash == std::string_view::npos) return "";
        rest.remove_prefix(slash + 1);
    }
    return parameter.isRest ? rest : rest.substr(0, rest.find('/'));
}

Refusable<> parseTarget(RequestHead& head) {
    std::string_view target = head.target;
    if (head.method == "CONNECT") return refused(501, "this server is no proxy");
    if (target == "*" && head.method == "OPTIONS") {
        head.path = target;
        return {};
    }
    if (target.contains('#')) return refused(400, "the target has a fragment; write # as %23");
    if (!target.starts_with('/')) {
        const Refusable<std::string_view> host = takeOrigin(target);
        if (!host) return std::unexpected{host.error()};
        setHostHeader(head.headers, *host);
    }

    const std::string_view path = target.substr(0, target.find('?'));
    setPath(head, path.empty() ? "/" : path);
    const bool hasEscapes = path.contains('%');
    const bool hasQuery = path.size() != target.size();
    if (!hasEscapes && !hasQuery) return {};

    // Views into `decoded` are made while it grows, so it must never move. Decoding makes no text longer.
    head.decoded.reserve(target.size());
    if (hasEscapes) {
        const Refusable<> decoded = decodePath(head);
        if (!decoded) return decoded;
    }
    if (hasQuery) parseQuery(target.substr(path.size() + 1), head);
    return {};
}

} // namespace pinwheel::detail
