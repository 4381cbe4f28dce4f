#include "http/client/reply/reply_head.hpp"

#include "http/client/errors.hpp"
#include "http/h1/message/connection_headers.hpp"
#include "http/h1/message/head_splitter.hpp"
#include "http/is_any_of.hpp"
#include "http/syntax.hpp"

namespace pinwheel::detail {
namespace {

constexpr std::string_view startOfReply = "HTTP/1.";

std::unexpected<std::error_code> malformedReply() noexcept { return httpFailure(HttpError::MalformedReply); }

/// Removes the first line, which must be complete, and gives it without its end. A bare line feed counts as an end.
std::string_view takeLine(std::string_view& text) noexcept {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
}

struct StatusLine {
    bool isHttp11;
    int status;
};

/// The line must begin with `startOfReply`. The reason, and the blank before it, may be missing.
Result<StatusLine> parseStatusLine(std::string_view line) noexcept {
    constexpr std::string_view shape = "HTTP/1.1 200";
    if (line.size() < shape.size() || !isFieldValue(line)) return malformedReply();
    const std::optional<unsigned> minorVersion = parseNumber<unsigned>(line.substr(7, 1));
    const int status = parseNumber<int>(line.substr(9, 3)).value_or(0);
    const std::string_view reason = line.substr(shape.size());
    const bool hasBlanks = line[8] == ' ' && (reason.empty() || reason.starts_with(' '));
    if (!minorVersion || !hasBlanks || status < 100 || status > 599) return malformedReply();
    return StatusLine{.isHttp11 = *minorVersion != 0, .status = status};
}

/// A length may be repeated, as long as all agree.
Result<void> noteContentLength(std::string_view numbers, std::optional<std::uint64_t>& length) noexcept {
    std::string_view number = takeListElement(numbers);
    do {
        const std::optional<std::uint64_t> parsed = parseNumber<std::uint64_t>(number);
        if (!parsed || (length && length != parsed)) return malformedReply();
        length = parsed;
        number = takeListElement(numbers);
    } while (!number.empty());
    return {};
}

Result<ReplyHead::Framing> framingOfBody(const ReplyHead& head, const ConnectionHeaders& connection, bool isHttp11) {
    using enum ReplyHead::Framing;
    if (!connection.hasTransferEncoding) return head.contentLength ? Length : UntilClose;
    // No other coding was asked for. A length beside the chunks is how a reply is smuggled past a proxy.
    const bool isOnlyChunked = connection.codings == 1 && connection.lastCodingIsChunked;
    if (!isOnlyChunked || !isHttp11 || head.contentLength) return malformedReply();
    return Chunks;
}

} // namespace

Result<void> ReplyHeadParser::take(std::string_view& bytes) {
    if (!hasBegun_) skipBlankLines(bytes);
    while (!done()) {
        const std::size_t length = PINWHEEL_TRY(findEnd(bytes));
        if (length == 0) break;
        PINWHEEL_TRY(parse(bytes.substr(0, length)));
        bytes.remove_prefix(length);
        bytesLeft_ -= length;
        lineStart_ = 0;
        scanned_ = 0;
    }
    return {};
}

void ReplyHeadParser::skipBlankLines(std::string_view& bytes) noexcept {
    while (bytesLeft_ != 0 && (bytes.starts_with('\r') || bytes.starts_with('\n'))) {
        bytes.remove_prefix(1);
        --bytesLeft_;
    }
    hasBegun_ = !bytes.empty();
}

Result<std::size_t> ReplyHeadParser::findEnd(std::string_view bytes) noexcept {
    bytes = bytes.substr(0, bytesLeft_);
    // Another protocol's server may never send a blank line.
    if (!startOfReply.starts_with(bytes.substr(0, startOfReply.size()))) return malformedReply();
    for (;;) {
        const std::size_t lineFeed = bytes.find('\n', scanned_);
        if (lineFeed == std::string_view::npos) break;
        const std::string_view line = bytes.substr(lineStart_, lineFeed - lineStart_);
        if (line.empty() || line == "\r") return lineFeed + 1;
        lineStart_ = lineFeed + 1;
        scanned_ = lineStart_;
    }
    scanned_ = bytes.size();
    if (scanned_ == bytesLeft_) return httpFailure(HttpError::ReplyHeadTooLarge);
    return 0;
}

Result<void> ReplyHeadParser::parse(std::string_view text) {
    constexpr std::size_t usualHeaderCount = 12;
    head_.text = text;
    head_.headers.clear();
    head_.headers.reserve(usualHeaderCount);
    head_.contentLength.reset();

    std::string_view rest = head_.text;
    const StatusLine first = PINWHEEL_TRY(parseStatusLine(takeLine(rest)));
    ConnectionHeaders connection;
    while (rest != crlf && rest != "\n") {
        const std::optional<HttpField> header = takeHeaderLine(rest);
        if (!header) return malformedReply();
        head_.headers.push_back(*header);
        connection.note(*header);
        if (isKeyword(header->name, "content-length"))
            PINWHEEL_TRY(noteContentLength(header->value, head_.contentLength));
    }
    const bool isUpgrade = first.status == switchingProtocols;
    if (isUpgrade && !allowsUpgrade_) return malformedReply(); // what follows would not be HTTP
    if (first.status < 200 && !isUpgrade) return {};

    const bool hasBody = !answersHead_ && !isUpgrade && !isAnyOf(first.status, {204, 304});
    head_.framing = ReplyHead::Framing::NoBody;
    if (hasBody) head_.framing = PINWHEEL_TRY(framingOfBody(head_, connection, first.isHttp11));
    head_.keepAlive = connection.keepsAlive(first.isHttp11) && head_.framing != ReplyHead::Framing::UntilClose;
    head_.status = first.status;
    return {};
}

} // namespace pinwheel::detail
