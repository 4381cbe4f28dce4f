#include "http/h1/request_terms.hpp"

#include "http/header_rules.hpp"
#include "http/syntax.hpp"

namespace pinwheel::detail {
namespace {

/// What `Connection` and `Transfer-Encoding` say, before it is judged. Several lines of one name count as one list.
struct ConnectionHeaders {
    bool hasMalformedOption = false;
    bool asksToClose = false;
    bool asksToKeepAlive = false;
    bool hasTransferEncoding = false;
    std::size_t codings = 0;
    std::size_t chunkedCodings = 0;
    bool lastCodingIsChunked = false;

    void note(const HttpField& header) noexcept {
        if (isKeyword(header.name, "connection")) {
            forEachListElement(header.value, [this](std::string_view option) { noteOption(option); });
        } else if (isKeyword(header.name, "transfer-encoding")) {
            hasTransferEncoding = true;
            forEachListElement(header.value, [this](std::string_view coding) { noteCoding(coding); });
        }
    }
    void noteOption(std::string_view option) noexcept {
        hasMalformedOption |= !isToken(option);
        asksToClose |= isKeyword(option, "close");
        asksToKeepAlive |= isKeyword(option, "keep-alive");
    }
    void noteCoding(std::string_view coding) noexcept {
        ++codings;
        lastCodingIsChunked = isKeyword(coding, "chunked");
        if (lastCodingIsChunked) ++chunkedCodings;
    }
};

} // namespace

Refusable<RequestTerms> applyHeaderRules(RequestHead& head) noexcept {
    CommonHeaders common;
    ConnectionHeaders connection;
    for (const HttpField& header : head.headers) {
        common.note(header);
        connection.note(header);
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
    }
    if (head.isHttp11) { // HTTP/1.0 has no `Expect`
        const Refusable<> expectations = common.checkExpectations();
        if (!expectations) return std::unexpected{expectations.error()};
    }
    return RequestTerms{.isChunked = connection.hasTransferEncoding,
                        .keepAlive = !connection.asksToClose && (head.isHttp11 || connection.asksToKeepAlive),
                        .expectsContinue = head.isHttp11 && common.expectsContinue()};
}

} // namespace pinwheel::detail
