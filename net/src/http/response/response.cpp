#include <pinwheel/net/http_response.hpp>

#include "http/append_all.hpp"
#include "http/header_rules.hpp"
#include "http/response/responder.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel {
namespace {

using ResponseStage = detail::Responder::Stage;

} // namespace

HttpResponse& HttpResponse::setStatus(int status) {
    responder_.requireStage(ResponseStage::NotBegun, "setStatus");
    if (status < 200 || status > 599)
        throw std::invalid_argument{fmt::format("status {} is not from 200 to 599", status)};
    responder_.status_ = status;
    return *this;
}

HttpResponse& HttpResponse::addHeader(std::string_view name, std::string_view value) {
    responder_.requireStage(ResponseStage::NotBegun, "addHeader");
    responder_.headers_.add(name, value);
    return *this;
}

HttpResponse& HttpResponse::setHeader(std::string_view name, std::string_view value) {
    responder_.requireStage(ResponseStage::NotBegun, "setHeader");
    responder_.headers_.set(name, value);
    return *this;
}

HttpResponse& HttpResponse::addTrailer(std::string_view name, std::string_view value) {
    if (responder_.hasFailed()) return *this; // the next write, or `finish`, tells of that
    if (hasBegun()) responder_.requireStage(ResponseStage::Streaming, "addTrailer");
    detail::requireResponseHeader(name, value);
    detail::appendAll(responder_.trailers_, name, ": ", value, detail::crlf);
    return *this;
}

HttpResponse& HttpResponse::setContentLength(std::uint64_t length) {
    responder_.requireStage(ResponseStage::NotBegun, "setContentLength");
    responder_.announcedLength_ = length;
    responder_.ownAnswer_ = {};
    return *this;
}

HttpResponse& HttpResponse::reset() {
    responder_.requireStage(ResponseStage::NotBegun, "reset");
    responder_.clearHead();
    return *this;
}

HttpResponse& HttpResponse::closeConnection() noexcept {
    responder_.sink_->closeConnection();
    return *this;
}

Result<void> HttpResponse::send(std::string_view body, std::string_view contentType) {
    responder_.requireStage(ResponseStage::NotBegun, "send");
    if (contentType != plainText) detail::requireFieldValue("Content-Type", contentType);
    const std::optional<std::uint64_t> announced = responder_.announcedLength_;
    if (announced && *announced != body.size() && responder_.hasBody()) {
        throw std::logic_error{
            fmt::format("HttpResponse::send was given {} bytes, and setContentLength {}", body.size(), *announced)};
    }
    return responder_.sendWhole(body, contentType);
}

Result<void> HttpResponse::write(std::string_view piece) {
    PINWHEEL_TRY(responder_.prepareForPiece(piece.size(), plainText, "write"));
    // With nothing sent, nothing would ever tell an endless writer that its client has gone. So it is told at once.
    if (!responder_.hasBody()) return pinwheel::failure(Error::Closed);
    return responder_.writePiece(piece);
}

Result<void> HttpResponse::sendFile(const File& file, std::uint64_t offset, std::uint64_t length) {
    const bool isWholeBody = responder_.stage_ == ResponseStage::NotBegun && !responder_.announcedLength_;
    if (isWholeBody) setContentLength(length);
    PINWHEEL_TRY(responder_.prepareForPiece(length, "application/octet-stream", "sendFile"));
    if (responder_.hasBody()) PINWHEEL_TRY(responder_.writeFile(file, offset, length));
    if (isWholeBody) return responder_.endStream();
    return {};
}

Result<void> HttpResponse::flush() {
    if (responder_.stage_ == ResponseStage::NotBegun && !responder_.ownAnswer_.empty()) return finish();
    // An empty piece sends the head. That no body is wanted is no failure here, and a lost client shows in the flush.
    if (responder_.stage_ == ResponseStage::NotBegun) (void)write({});
    // A flush that is cancelled loses nothing, so only an error breaks the response.
    const Result<void> flushed = responder_.sink_->flush();
    if (!flushed) responder_.stage_ = ResponseStage::Broken;
    return flushed;
}

Result<void> HttpResponse::finish() {
    responder_.threadChecker_.check("HttpResponse");
    if (responder_.disconnectScope_ != nullptr) responder_.disconnectScope_->dismiss();
    PINWHEEL_TRY(responder_.finish());
    return flush();
}

void HttpResponse::abort() noexcept {
    responder_.threadChecker_.check("HttpResponse");
    if (responder_.stage_ == ResponseStage::Complete) return;
    if (responder_.stage_ != ResponseStage::Broken) responder_.stage_ = ResponseStage::CutShort;
    responder_.isAborted_ = true;
    responder_.sink_->abort();
}

int HttpResponse::status() const noexcept { return responder_.status_; }

std::uint64_t HttpResponse::bytesSent() const noexcept {
    const bool willSendOwnAnswer = !hasBegun() && !responder_.ownAnswer_.empty() && responder_.hasBody();
    return willSendOwnAnswer ? responder_.ownAnswer_.size() + 1 : responder_.bytesSent_;
}

bool HttpResponse::hasBegun() const noexcept { return responder_.stage_ != ResponseStage::NotBegun; }

bool HttpResponse::isCutShort() const noexcept { return responder_.hasFailed(); }

std::exception_ptr HttpResponse::failure() const noexcept { return responder_.exception_; }

} // namespace pinwheel
