#include "http/h1/message/request_terms.hpp"

#include "http/h1/message/connection_headers.hpp"
#include "http/header_rules.hpp"

namespace pinwheel::detail {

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
                        .keepAlive = connection.keepsAlive(head.isHttp11),
                        .expectsContinue = head.isHttp11 && common.expectsContinue()};
}

} // namespace pinwheel::detail
