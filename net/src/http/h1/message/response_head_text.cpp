#include "http/h1/message/response_head_text.hpp"

#include "http/append_all.hpp"
#include "http/dates.hpp"
#include "http/syntax.hpp"

#include <boost/beast/http/status.hpp>
#include <fmt/format.h>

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

void appendConnectionHeader(std::string& text, const ResponseHead& head, ResponseTerms terms) {
    if (head.status == switchingProtocols) {
        appendAll(text, "Connection: Upgrade\r\n");
        return;
    }
    std::string_view persistence;
    if (!terms.keepAlive) {
        persistence = "close";
    } else if (!terms.isHttp11) {
        persistence = "keep-alive";
    }
    if (persistence.empty() && !head.hasUpgrade) return;

    // A proxy passes on any header that `Connection` does not name, and `Upgrade` is meant for one hop only.
    std::string_view upgrade;
    if (head.hasUpgrade) upgrade = persistence.empty() ? "upgrade" : ", upgrade";
    appendAll(text, "Connection: ", persistence, upgrade, crlf);
}

} // namespace

void composeResponseHead(std::string& text, const ResponseHead& head, ResponseTerms terms) {
    text.clear();
    appendStatusLine(text, head.status);
    appendAll(text, "Date: ", currentHttpDate(), crlf, head.headers);
    if (!head.contentType.empty()) appendAll(text, "Content-Type: ", head.contentType, crlf);
    if (head.contentLength) {
        const fmt::format_int digits{*head.contentLength};
        appendAll(text, "Content-Length: ", std::string_view{digits.data(), digits.size()}, crlf);
    }
    if (head.isStreamed && terms.isHttp11) appendAll(text, "Transfer-Encoding: chunked\r\n");
    appendConnectionHeader(text, head, terms);
    appendAll(text, crlf);
}

} // namespace pinwheel::detail
