#include "http/h1/response_writer.hpp"

#include "http/append_all.hpp"
#include "http/date.hpp"
#include "http/syntax.hpp"

#include <pinwheel/net/detail/socket/socket.hpp>

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

#include <array>
#include <iterator>

namespace pinwheel::detail {
namespace {

void appendStatusLine(std::string& text, int status) {
    if (status == 200) { // the usual status needs no look-up and no formatting
        appendAll(text, "HTTP/1.1 200 OK\r\n");
        return;
    }
    const auto known = boost::beast::http::int_to_status(static_cast<unsigned>(status));
    const auto reason = known != boost::beast::http::status::unknown ? obsolete_reason(known) : "";
    fmt::format_to(std::back_inserter(text), "HTTP/1.1 {} {}\r\n", status,
                   std::string_view{reason.data(), reason.size()});
}

} // namespace

void ResponseWriter::setHead(const ResponseHead& head) {
    framing_ = Framing::None;
    if (head.isStreamed && head.hasBody) framing_ = terms_.isHttp11 ? Framing::Chunks : Framing::UntilClose;
    // A drain ends the connection once all the requests that have come are served.
    const bool isLastOfDrain = stream_.draining() && stream_.buffered().empty();
    // After a refusal, nothing tells where the next request would begin.
    if (framing_ == Framing::UntilClose || isLastOfDrain || head.isRefusal) terms_.keepAlive = false;

    composeHead(head);
}

Result<void> ResponseWriter::begin() { return stream_.writeAll(headText_); }

Result<void> ResponseWriter::write(std::string_view piece) {
    if (framing_ == Framing::Chunks) return writeChunk(piece);
    return stream_.writeAll(piece);
}

Result<void> ResponseWriter::end() {
    if (framing_ == Framing::Chunks) PINWHEEL_TRY(stream_.writeAll("0\r\n\r\n"));
    // The close will tell the client that the body is whole, which is true only once the kernel has all of it.
    if (framing_ == Framing::UntilClose) PINWHEEL_TRY(stream_.flush());
    framing_ = Framing::None;
    return {};
}

Result<void> ResponseWriter::flush() { return stream_.flush(); }

void ResponseWriter::composeHead(const ResponseHead& head) {
    headText_.clear();
    appendStatusLine(headText_, head.status);
    appendAll(headText_, "Date: ", httpDate(), crlf, head.headers);
    if (!head.contentType.empty()) appendAll(headText_, "Content-Type: ", head.contentType, crlf);
    if (head.contentLength) {
        const fmt::format_int digits{*head.contentLength};
        appendAll(headText_, "Content-Length: ", std::string_view{digits.data(), digits.size()}, crlf);
    }
    if (head.isStreamed && terms_.isHttp11) appendAll(headText_, "Transfer-Encoding: chunked\r\n");
    appendConnectionHeader(head);
    appendAll(headText_, crlf);
}

void ResponseWriter::appendConnectionHeader(const ResponseHead& head) {
    std::string_view persistence;
    if (!terms_.keepAlive) {
        persistence = "close";
    } else if (!terms_.isHttp11) {
        persistence = "keep-alive";
    }
    if (persistence.empty() && !head.hasUpgrade) return;

    // A proxy passes on any header that `Connection` does not name, and `Upgrade` is meant for one hop only.
    std::string_view upgrade;
    if (head.hasUpgrade) upgrade = persistence.empty() ? "upgrade" : ", upgrade";
    appendAll(headText_, "Connection: ", persistence, upgrade, crlf);
}

Result<void> ResponseWriter::writeChunk(std::string_view data) {
    std::array<char, 18> sizeLine{}; // sixteen hexadecimal digits, and the line's end
    const char* const lineEnd = fmt::format_to(sizeLine.data(), "{:x}\r\n", data.size());
    PINWHEEL_TRY(stream_.writeAll({sizeLine.data(), lineEnd}));
    PINWHEEL_TRY(stream_.writeAll(data));
    return stream_.writeAll(crlf);
}

void ResponseWriter::resetClient() noexcept {
    // A Unix socket cannot be reset, and there is no other way to tell its client.
    (void)resetConnection(stream_.inner().fd());
}

} // namespace pinwheel::detail
