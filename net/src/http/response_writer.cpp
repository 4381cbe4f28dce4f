#include "response_writer.hpp"

#include "syntax.hpp"

#include <pinwheel/core/detail/text.hpp>

#include <boost/beast/http/status.hpp>
#include <fmt/chrono.h>

namespace pinwheel {
namespace detail {
namespace {

/// Made at most once a second.
std::string_view dateHeader() {
    thread_local std::time_t madeAt = 0;
    thread_local std::array<char, 37> text;
    if (const std::time_t time = std::time(nullptr); time != madeAt) {
        madeAt = time;
        fmt::format_to_n(text.data(), text.size(), "Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", fmt::gmtime(time));
    }
    return {text.data(), text.size()};
}

void appendStatusLine(std::string& head, int status) {
    if (status == 200) return void(head += "HTTP/1.1 200 OK\r\n");
    const auto known = boost::beast::http::int_to_status(static_cast<unsigned>(status));
    const auto reason = known != boost::beast::http::status::unknown ? obsolete_reason(known) : "";
    fmt::format_to(std::back_inserter(head), "HTTP/1.1 {} {}\r\n", status,
                   std::string_view{reason.data(), reason.size()});
}

void requireFieldValue(std::string_view name, std::string_view value) {
    if (!isFieldValue(value))
        throw std::invalid_argument{
            fmt::format("the value of header {} has a line break or another control character", name)};
}

} // namespace

void ResponseWriter::begin(HttpStream& stream, Terms terms) noexcept {
    affinity_.check("HttpResponse");
    stream_ = &stream;
    terms_ = terms;
    headers_.clear();
    status_ = 200;
    stage_ = Stage::Head;
    hasContentType_ = false;
}

void ResponseWriter::requireStage(Stage stage, const char* what) const {
    affinity_.check("HttpResponse");
    if (stage_ != stage)
        throw std::logic_error{fmt::format("HttpResponse::{} was called after the response was sent or begun", what)};
}

void ResponseWriter::composeHead(std::optional<std::size_t> length, std::string_view contentType) {
    // A drain ends the connection once it has served all that has come. HTTP/1.0 has no chunks, so a close ends its
    // body.
    if ((stream_->draining() && stream_->buffered().empty()) || (!length && !terms_.isHttp11)) terms_.keepAlive = false;
    head_.clear();
    appendStatusLine(head_, status_);
    head_ += dateHeader();
    head_ += headers_;
    if (statusHasBody()) {
        if (!hasContentType_ && !contentType.empty()) head_.append("Content-Type: ").append(contentType).append("\r\n");
        if (length) {
            const fmt::format_int digits{*length};
            head_.append("Content-Length: ").append(digits.data(), digits.size()).append("\r\n");
        } else if (terms_.isHttp11) {
            head_ += "Transfer-Encoding: chunked\r\n";
        }
    }
    if (!terms_.keepAlive) head_ += "Connection: close\r\n";
    if (terms_.keepAlive && !terms_.isHttp11) head_ += "Connection: keep-alive\r\n";
    head_ += "\r\n";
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

void ResponseWriter::fail(int status, std::string_view reason) {
    if (stage_ == Stage::Pieces) stage_ = Stage::Broken;
    if (stage_ != Stage::Head) return;
    begin(*stream_, terms_);
    (void)response_.setStatus(status).send(fmt::format("{}\n", reason));
}

void ResponseWriter::finish() {
    if (stage_ == Stage::Head) (void)response_.send({}, {});
    if (stage_ == Stage::Pieces && terms_.isHttp11 && !terms_.isHead && statusHasBody()) (void)put({"0\r\n\r\n"});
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
    if (!detail::isToken(name)) throw std::invalid_argument{fmt::format("{:?} cannot be the name of a header", name)};
    detail::requireFieldValue(name, value);
    for (const std::string_view own : {"content-length", "transfer-encoding", "connection", "date"}) {
        if (detail::equalsIgnoringCase(name, own))
            throw std::invalid_argument{fmt::format("the server sets {} itself", name)};
    }
    writer_.hasContentType_ |= detail::equalsIgnoringCase(name, "content-type");
    writer_.headers_.append(name).append(": ").append(value).append("\r\n");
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
    return writer_.put({writer_.head_, writer_.terms_.isHead || !writer_.statusHasBody() ? "" : body});
}

Result<void> HttpResponse::write(std::string_view piece) {
    if (writer_.stage_ == Stage::Head) {
        writer_.composeHead(std::nullopt, plainText);
        writer_.stage_ = Stage::Pieces;
        (void)writer_.put({writer_.head_});
    }
    if (writer_.broken()) return failure(std::errc::broken_pipe);
    writer_.requireStage(Stage::Pieces, "write");
    // Nothing would ever tell an endless writer that a HEAD's client has gone, so it is told at once.
    if (writer_.terms_.isHead || !writer_.statusHasBody()) return failure(Error::Closed);
    if (!writer_.terms_.isHttp11 || piece.empty()) return writer_.put({piece});
    std::array<char, 18> size{};
    return writer_.put({{size.data(), fmt::format_to(size.data(), "{:x}\r\n", piece.size())}, piece, "\r\n"});
}

Result<void> HttpResponse::flush() {
    if (writer_.stage_ == Stage::Head) (void)write({});
    const Result<void> flushed = writer_.stream_->flush();
    if (!flushed) writer_.stage_ = Stage::Broken;
    return flushed;
}

} // namespace pinwheel
