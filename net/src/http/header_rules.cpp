#include "http/header_rules.hpp"

#include "http/syntax.hpp"

#include <concepts>

namespace pinwheel::detail {
namespace {

template <std::invocable<std::string_view> F>
void forEachListElement(std::string_view list, F visit) {
    while (!list.empty()) {
        const std::string_view element = takeListElement(list);
        if (!element.empty()) visit(element);
    }
}

/// What the headers say, before it is judged.
struct HeaderSummary {
    std::size_t hosts = 0;
    std::string_view host;
    bool hasContentLength = false;
    bool hasTransferEncoding = false;
    std::size_t codings = 0;
    std::size_t chunkedCodings = 0;
    bool lastCodingIsChunked = false;
    bool hasMalformedOption = false;
    bool asksToClose = false;
    bool asksToKeepAlive = false;
    bool expectsContinue = false;
    bool expectsOther = false;

    void add(const HttpField& header) noexcept {
        if (isKeyword(header.name, "host")) {
            ++hosts;
            host = header.value;
        } else if (isKeyword(header.name, "connection")) {
            forEachListElement(header.value, [this](std::string_view option) { addConnectionOption(option); });
        } else if (isKeyword(header.name, "content-length")) {
            hasContentLength = true;
        } else if (isKeyword(header.name, "transfer-encoding")) {
            hasTransferEncoding = true;
            forEachListElement(header.value, [this](std::string_view coding) { addCoding(coding); });
        } else if (isKeyword(header.name, "expect")) {
            forEachListElement(header.value, [this](std::string_view expectation) { addExpectation(expectation); });
        }
    }
    void addConnectionOption(std::string_view option) noexcept {
        hasMalformedOption |= !isToken(option);
        asksToClose |= isKeyword(option, "close");
        asksToKeepAlive |= isKeyword(option, "keep-alive");
    }
    void addCoding(std::string_view coding) noexcept {
        ++codings;
        lastCodingIsChunked = isKeyword(coding, "chunked");
        if (lastCodingIsChunked) ++chunkedCodings;
    }
    void addExpectation(std::string_view expectation) noexcept {
        const bool isContinue = isKeyword(expectation, "100-continue");
        expectsContinue |= isContinue;
        expectsOther |= !isContinue;
    }
};

/// `Content-Length: 5, 5` has been checked to repeat one number, and a handler should see that number.
void reduceContentLength(std::span<HttpField> headers) noexcept {
    for (HttpField& header : headers) {
        if (!isKeyword(header.name, "content-length")) continue;
        std::string_view numbers = header.value;
        header.value = takeListElement(numbers);
    }
}

} // namespace

Refusable<HeaderTerms> applyHeaderRules(std::span<HttpField> headers, bool isHttp11) noexcept {
    HeaderSummary said;
    for (const HttpField& header : headers) said.add(header);
    if (said.hasContentLength) reduceContentLength(headers);

    if (said.hosts == 0 && isHttp11) return refused(400, "Host is missing");
    if (said.hosts > 1 || !isHost(said.host)) return refused(400, "Host is repeated or malformed");
    if (said.hasMalformedOption) return refused(400, "Connection is malformed");
    if (said.hasTransferEncoding) {
        if (said.hasContentLength || !isHttp11) return ambiguousLength;
        if (!said.lastCodingIsChunked || said.chunkedCodings != 1) return ambiguousLength;
        if (said.codings != 1) return refused(501, "the only transfer coding here is chunked");
    }
    // HTTP/1.0 has no expectations.
    if (said.expectsOther && isHttp11) return refused(417, "only 100-continue can be expected");
    return HeaderTerms{.isChunked = said.hasTransferEncoding,
                       .keepAlive = !said.asksToClose && (isHttp11 || said.asksToKeepAlive),
                       .expectsContinue = said.expectsContinue && isHttp11};
}

} // namespace pinwheel::detail
