#include "http/h1/response_writer.hpp"

#include "http/header_rules.hpp"
#include "http/syntax.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <boost/beast/http/status.hpp>
#include <fmt/chrono.h>

namespace pinwheel {
namespace detail {
namespace {

/// Grows `text` once, which is quicker than an append for each part. If that fails, `text` is as it was.
template <std::convertible_to<std::string_view>... Parts>
void appendAll(std::string& text, const Parts&... parts) {
    const std::size_t oldSize = text.size();
    const std::size_t newSize = (oldSize + ... + std::string_view{parts}.size());
    text.resize_and_overwrite(newSize, [&](char* start, std::size_t) {
        char* end = start + oldSize;
        ((end = std::ranges::copy(std::string_view{parts}, end).out), ...);
        return newSize;
    });
}

/// Made at most once a second.
std::string_view dateHeader() {
    thread_local std::time_t madeAt = 0;
    thread_local std::array<char, 37> text;
    if (const std::time_t time = std::time(nullptr); time != madeAt) {
        fmt::format_to_n(text.data(), text.size(), "Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", fmt::gmtime(time));
        madeAt = time;
    }
    return {text.data(), text.size()};
}

void appendStatusLine(std::string& head, int status) {
    if (status == 200) return appendAll(head, "HTTP/1.1 200 OK\r\n");
    const auto known = boost::beast::http::int_to_status(static_cast<unsigned>(status));
    const auto reason = known != boost::beast::http::status::unknown ? obsolete_reason(known) : "";
    fmt::format_to(std::back_inserter(head), "HTTP/1.1 {} {}\r\n", status,
                   std::string_view{reason.data(), reason.size()});
}

} // namespace

void ResponseWriter::begin(HttpStream& stream, Terms terms) noexcept {
    threadChecker_.check("HttpResponse");
    stream_ = &stream;
    terms_ = terms;
    headers_.clear();
    status_ = 200;
    stage_ = Stage::Head;
    hasContentType_ = false;
    hasUpgrade_ = false;
    endsWithClose_ = false;
}

void ResponseWriter::requireStage(Stage stage, const char* what) const {
    threadChecker_.check("HttpResponse");
    if (stage_ != stage)
        throw std::logic_error{fmt::format("HttpResponse::{} was called after the response was sent or begun", what)};
}

void ResponseWriter::composeHead(std::optional<std::size_t> length, std::string_view contentType) {
    // HTTP/1.0 has no chunks.
    endsWithClose_ = !length && !terms_.isHttp11 && sendsBody();
    // A drain ends the connection once it has served all that has come.
    const bool isLastOfDrain = stream_->draining() && stream_->buffered().empty();
    if (endsWithClose_ || isLastOfDrain) terms_.keepAlive = false;

    head_.clear();
    appendStatusLine(head_, status_);
    appendAll(head_, dateHeader(), headers_);
    appendBodyHeaders(length, contentType);
    appendConnectionHeader();
    appendAll(head_, crlf);
}

void ResponseWriter::appendBodyHeaders(std::optional<std::size_t> length, std::string_view contentType) {
    // Unlike 204 and 304, a 205 is framed as if it could have a body.
    if (status_ == 205) head_ += "Content-Length: 0\r\n";
    if (!statusHasBody()) return;

    if (!hasContentType_ && !contentType.empty()) appendAll(head_, "Content-Type: ", contentType, crlf);
    // The length in an answer to HEAD must be that of GET, and a handler that gave no body has not told it.
    if (terms_.isHead && length == 0) return;
    if (length) {
        const fmt::format_int digits{*length};
        appendAll(head_, "Content-Length: ", std::string_view{digits.data(), digits.size()}, crlf);
    } else if (terms_.isHttp11) {
        head_ += "Transfer-Encoding: chunked\r\n";
    }
}

void ResponseWriter::appendConnectionHeader() {
    std::string_view persistence;
    if (!terms_.keepAlive) {
        persistence = "close";
    } else if (!terms_.isHttp11) {
        persistence = "keep-alive";
    }
    if (persistence.empty() && !hasUpgrade_) return;

    // `Upgrade` must be named here, so that no proxy passes it on.
    std::string_view upgrade;
    if (hasUpgrade_) upgrade = persistence.empty() ? "upgrade" : ", upgrade";
    appendAll(head_, "Connection: ", persistence, upgrade, crlf);
}

Result<void> ResponseWriter::put(std::initializer_list<std::string_view> pieces) {
    // Broken meanwhile, so that it stays so after an error, or a cancellation that the handler catches.
    const Stage stage = std::exchange(stage_, Stage::Broken);
    for (const std::string_view piece : pieces) {
        if (const Result<void> written = stream_->writeAll(piece); !written) return written;
    }
    stage_ = stage;
    return {};
}

Result<void> ResponseWriter::putChunk(std::string_view data) {
    std::array<char, 18> sizeLine{};
    const char* const end = fmt::format_to(sizeLine.data(), "{:x}\r\n", data.size());
    return put({{sizeLine.data(), end}, data, crlf});
}

void ResponseWriter::fail(int status, std::string_view reason) {
    if (stage_ == Stage::Pieces) stage_ = Stage::GivenUp;
    if (stage_ != Stage::Head) return;
    begin(*stream_, terms_);
    (void)response_.setStatus(status).send(fmt::format("{}\n", reason));
}

void ResponseWriter::finish() {
    if (stage_ == Stage::Head) (void)response_.send({}, {});
    // Such a body is not complete until the kernel has all of it.
    if (stage_ == Stage::Pieces && endsWithClose_) (void)response_.flush();
    if (stage_ != Stage::Pieces) return;
    stage_ = Stage::Done;
    if (terms_.isHttp11 && sendsBody()) (void)put({"0\r\n\r\n"});
}

} // namespace detail

using Stage = detail::ResponseWriter::Stage;

HttpResponse& HttpResponse::setStatus(int status) {
    writer_.requireStage(Stage::Head, "setStatus");
    if (status < 200 || status > 599)
        throw std::invalid_argument{fmt::format("status {} is not from 200 to 599", status)};
    writer_.status_ = status;
    return *this;
}

HttpResponse& HttpResponse::addHeader(std::string_view name, std::string_view value) {
    writer_.requireStage(Stage::Head, "addHeader");
    detail::requireResponseHeader(name, value);
    detail::appendAll(writer_.headers_, name, ": ", value, detail::crlf);
    writer_.hasContentType_ |= detail::equalsIgnoringCase(name, "content-type");
    writer_.hasUpgrade_ |= detail::equalsIgnoringCase(name, "upgrade");
    return *this;
}

HttpResponse& HttpResponse::closeConnection() noexcept {
    writer_.terms_.keepAlive = false;
    return *this;
}

Result<void> HttpResponse::send(std::string_view body, std::string_view contentType) {
    writer_.requireStage(Stage::Head, "send");
    if (contentType != plainText) detail::requireFieldValue("Content-Type", contentType);
    writer_.composeHead(body.size(), contentType);
    writer_.stage_ = Stage::Done;
    return writer_.put({writer_.head_, writer_.sendsBody() ? body : ""});
}

Result<void> HttpResponse::write(std::string_view piece) {
    if (writer_.stage_ == Stage::Head) {
        writer_.composeHead(std::nullopt, plainText);
        writer_.stage_ = Stage::Pieces;
        (void)writer_.put({writer_.head_});
    }
    if (writer_.stage_ == Stage::Broken) return failure(std::errc::broken_pipe);
    writer_.requireStage(Stage::Pieces, "write");
    // Nothing would ever tell an endless writer that a HEAD's client has gone, so it is told at once.
    if (!writer_.sendsBody()) return failure(Error::Closed);
    const bool isChunk = writer_.terms_.isHttp11 && !piece.empty();
    // A client that reads as fast as the handler writes never makes it wait. A cancellation here loses the piece, so it
    // breaks the response as one in `put` does.
    writer_.stage_ = Stage::Broken;
    const detail::MaybeYieldAfter fairness{"HttpResponse::write", detail::Cost::SystemCall};
    writer_.stage_ = Stage::Pieces;
    return isChunk ? writer_.putChunk(piece) : writer_.put({piece});
}

Result<void> HttpResponse::flush() {
    if (writer_.stage_ == Stage::Head) (void)write({});
    const Result<void> flushed = writer_.stream_->flush();
    if (!flushed) writer_.stage_ = Stage::Broken;
    return flushed;
}

} // namespace pinwheel
