#include "http/h1/message/head_parser.hpp"

#include "http/h1/message/head_splitter.hpp"
#include "http/request/target.hpp"
#include "http/syntax.hpp"

namespace pinwheel::detail {

Refusable<HeadParser::Progress> HeadParser::take(std::string_view& bytes) {
    const Refusable<> skipped = takeBlankLines(bytes);
    if (!skipped) return std::unexpected{skipped.error()};
    if (bytes.empty()) return Progress::OnlyBlankLines;

    // An answer to HEAD has no body, even if the request is refused before it can be split.
    if (bytes.starts_with("HEAD ")) head_.method = "HEAD";
    const Refusable<std::size_t> length = findEndOfHead(bytes);
    if (!length) return std::unexpected{length.error()};
    if (*length == 0) return Progress::Partial;

    const Refusable<> parsed = parse(bytes.substr(0, *length));
    if (!parsed) return std::unexpected{parsed.error()};
    bytes.remove_prefix(*length);
    return Progress::Complete;
}

void HeadParser::reset() noexcept {
    terms_ = {};
    blankBytes_ = 0;
    lineStart_ = 0;
    scanned_ = 0;
}

Refusable<> HeadParser::takeBlankLines(std::string_view& bytes) noexcept {
    while (bytes.starts_with(crlf)) {
        bytes.remove_prefix(crlf.size());
        scanned_ = 0; // the carriage return may have come alone, and been scanned as the start of a head
        blankBytes_ += crlf.size();
        if (blankBytes_ > maxHeaderBytes_) return refused(400, "too many blank lines come before the request");
    }
    return {};
}

Refusable<std::size_t> HeadParser::findEndOfHead(std::string_view bytes) {
    constexpr auto bareLineFeed = refused(400, "lines must end with CRLF");
    bytes = bytes.substr(0, maxHeaderBytes_);
    if (bytes[0] == '\n') return bareLineFeed;
    if (bytes[0] != '\r' && !isToken(bytes.substr(0, 1))) return refused(400, "this is not plain HTTP");

    for (;;) {
        const std::size_t lineFeed = bytes.find('\n', scanned_);
        if (lineFeed == std::string_view::npos) break;
        if (bytes[lineFeed - 1] != '\r') return bareLineFeed;
        const std::string_view line = bytes.substr(lineStart_, lineFeed - 1 - lineStart_);
        if (line.empty()) return lineFeed + 1;
        if (line[0] == ' ' || line[0] == '\t') return refused(400, "a header is folded");
        lineStart_ = lineFeed + 1;
        scanned_ = lineStart_;
    }
    scanned_ = bytes.size();
    if (scanned_ < maxHeaderBytes_) return 0;
    return lineStart_ == 0 ? refused(414, "the request line is too long") : headersTooLarge;
}

Refusable<> HeadParser::parse(std::string_view text) {
    text_ = text;
    const Refusable<> split = splitRequestHead(text_, head_);
    if (!split) return split;
    const Refusable<RequestTerms> terms = applyHeaderRules(head_);
    if (!terms) return std::unexpected{terms.error()};
    terms_ = *terms;
    return parseTarget(head_);
}

} // namespace pinwheel::detail
