#include "http/h1/message/request_terms.hpp"

#include "http/h1/message/connection_headers.hpp"
#include "http/header_rules.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <ranges>

namespace pinwheel::detail {
namespace {

constexpr auto ambiguousLength = refused(400, "the body's length is malformed or ambiguous");

/// A length may be repeated, in a list or on several lines, as long as all agree. Empty if they do not, or if any is
/// malformed. Unlike the client, the server refuses an empty element, which a proxy before it may have read otherwise.
std::optional<std::uint64_t> agreedContentLength(std::span<const HttpField> headers) noexcept {
    std::optional<std::uint64_t> agreed;
    for (const HttpField& header : headers) {
        if (!isKeyword(header.name, "content-length")) continue;
        if (header.value.empty()) return std::nullopt;
        for (const auto element : std::views::split(header.value, ',')) {
            const auto length = parseNumber<std::uint64_t>(trimmed({element.begin(), element.end()}));
            if (!length || (agreed && agreed != length)) return std::nullopt;
            agreed = length;
        }
    }
    return agreed;
}

} // namespace

Refusable<RequestTerms> applyHeaderRules(RequestHead& head) noexcept {
    CommonHeaders common;
    ConnectionHeaders connection;
    for (const HttpField& header : head.headers) {
        common.note(header);
        connection.note(header);
    }
    if (common.hasContentLength()) {
        head.bodyLength = agreedContentLength(head.headers);
        if (!head.bodyLength) return ambiguousLength;
    }
    if (common.hasLengthList()) reduceContentLength(head.headers);

    if (head.isHttp11 && !common.hasHost()) return refused(400, "Host is missing");
    const Refusable<> host = common.checkHost();
    if (!host) return std::unexpected{host.error()};
    if (connection.hasMalformedOption) return refused(400, "Connection is malformed");
    if (connection.hasTransferEncoding) {
        if (common.hasContentLength() || !head.isHttp11) return ambiguousLength;
        if (!connection.lastCodingIsChunked || connection.chunkedCodings != 1) return ambiguousLength;
        if (connection.codings != 1) return refused(501, "the only transfer coding here is chunked");
        head.bodyLength.reset();
    }
    if (head.isHttp11) { // HTTP/1.0 has no `Expect`
        const Refusable<> expectations = common.checkExpectations();
        if (!expectations) return std::unexpected{expectations.error()};
    }
    return RequestTerms{.keepAlive = connection.keepsAlive(head.isHttp11),
                        .expectsContinue = head.isHttp11 && common.expectsContinue()};
}

} // namespace pinwheel::detail
