#include "http/responder.hpp"

#include "http/append_all.hpp"
#include "http/header_rules.hpp"
#include "http/syntax.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel {
namespace detail {

void Responder::start(ResponseSink& sink, std::string_view method) noexcept {
    threadChecker_.check("HttpResponse");
    sink_ = &sink;
    stage_ = Stage::NotBegun;
    answersHead_ = method == "HEAD";
    isRefusal_ = false;
    clearHead();
}

void Responder::clearHead() noexcept {
    status_ = 200;
    headers_.clear();
    hasContentType_ = false;
    hasUpgrade_ = false;
}

void Responder::fail(int status, std::string_view reason) {
    if (stage_ == Stage::Streaming) stage_ = Stage::CutShort;
    if (stage_ != Stage::NotBegun) return;
    clearHead();
    status_ = status;
    (void)sendWhole(fmt::format("{}\n", reason), HttpResponse::plainText); // the stage records a failure
}

void Responder::refuse(Refusal refusal) {
    isRefusal_ = true;
    fail(refusal.status, refusal.reason);
}

void Responder::finish() {
    if (stage_ == Stage::NotBegun) (void)sendWhole({}, {}); // the stage records a failure
    if (stage_ == Stage::Streaming) endStream();
}

void Responder::requireStage(Stage stage, const char* call) const {
    threadChecker_.check("HttpResponse");
    if (stage_ != stage)
        throw std::logic_error{fmt::format("HttpResponse::{} was called after the response was sent or begun", call)};
}

ResponseHead Responder::makeHead(std::optional<std::size_t> length, std::string_view contentType) const noexcept {
    ResponseHead head{.status = status_, .headers = headers_, .hasUpgrade = hasUpgrade_, .isRefusal = isRefusal_};
    if (!statusAllowsBody()) {
        // Unlike 204 and 304, a 205 is framed as if it could have a body.
        if (status_ == 205) head.contentLength = 0;
        return head;
    }
    if (!hasContentType_) head.contentType = contentType;
    // The length in an answer to HEAD must be that of GET, which a handler that gave no body has not told.
    const bool lengthIsUntold = answersHead_ && length == 0U;
    if (!lengthIsUntold) head.contentLength = length;
    head.isStreamed = !length;
    head.hasBody = !answersHead_;
    return head;
}

Result<void> Responder::sendWhole(std::string_view body, std::string_view contentType) {
    const ResponseHead head = makeHead(body.size(), contentType);
    sink_->setHead(head);
    stage_ = Stage::Broken;
    PINWHEEL_TRY(sink_->begin());
    if (head.hasBody && !body.empty()) PINWHEEL_TRY(sink_->write(body));
    PINWHEEL_TRY(sink_->end());
    stage_ = Stage::Complete;
    return {};
}

void Responder::beginStream() {
    sink_->setHead(makeHead(std::nullopt, HttpResponse::plainText));
    stage_ = Stage::Broken;
    const Result<void> begun = sink_->begin();
    if (begun) stage_ = Stage::Streaming;
}

Result<void> Responder::writePiece(std::string_view piece) {
    stage_ = Stage::Broken;
    // A client that reads as fast as the handler writes never makes it wait, so the handler must yield here. This may
    // throw `Cancelled`, which loses the piece as a cancellation in the sink does.
    const MaybeYieldAfter fairness{"HttpResponse::write", Cost::SystemCall};
    if (!piece.empty()) PINWHEEL_TRY(sink_->write(piece));
    stage_ = Stage::Streaming;
    return {};
}

void Responder::endStream() {
    stage_ = Stage::Broken;
    const Result<void> ended = sink_->end();
    if (ended) stage_ = Stage::Complete;
}

} // namespace detail

HttpResponse& HttpResponse::setStatus(int status) {
    responder_.requireStage(detail::Responder::Stage::NotBegun, "setStatus");
    if (status < 200 || status > 599)
        throw std::invalid_argument{fmt::format("status {} is not from 200 to 599", status)};
    responder_.status_ = status;
    return *this;
}

HttpResponse& HttpResponse::addHeader(std::string_view name, std::string_view value) {
    responder_.requireStage(detail::Responder::Stage::NotBegun, "addHeader");
    detail::requireResponseHeader(name, value);
    detail::appendAll(responder_.headers_, name, ": ", value, detail::crlf);
    responder_.hasContentType_ |= detail::equalsIgnoringCase(name, "content-type");
    responder_.hasUpgrade_ |= detail::equalsIgnoringCase(name, "upgrade");
    return *this;
}

HttpResponse& HttpResponse::closeConnection() noexcept {
    responder_.sink_->closeConnection();
    return *this;
}

Result<void> HttpResponse::send(std::string_view body, std::string_view contentType) {
    responder_.requireStage(detail::Responder::Stage::NotBegun, "send");
    if (contentType != plainText) detail::requireFieldValue("Content-Type", contentType);
    return responder_.sendWhole(body, contentType);
}

Result<void> HttpResponse::write(std::string_view piece) {
    using enum detail::Responder::Stage;
    if (responder_.stage_ == NotBegun) responder_.beginStream();
    if (responder_.stage_ == Broken) return failure(std::errc::broken_pipe);
    responder_.requireStage(Streaming, "write");
    // With nothing sent, nothing would ever tell an endless writer that its client has gone. So it is told at once.
    if (!responder_.hasBody()) return failure(Error::Closed);
    return responder_.writePiece(piece);
}

Result<void> HttpResponse::flush() {
    using enum detail::Responder::Stage;
    // An empty piece sends the head. That no body is wanted is no failure here, and a lost client shows in the flush.
    if (responder_.stage_ == NotBegun) (void)write({});
    // A flush that is cancelled loses nothing, so only an error breaks the response.
    const Result<void> flushed = responder_.sink_->flush();
    if (!flushed) responder_.stage_ = Broken;
    return flushed;
}

} // namespace pinwheel
