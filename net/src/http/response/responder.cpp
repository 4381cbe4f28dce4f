#include "http/response/responder.hpp"

#include "http/response/file_pieces.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel::detail {

void Responder::start(ResponseSink& sink) noexcept {
    threadChecker_.check("HttpResponse");
    sink_ = &sink;
    stage_ = Stage::NotBegun;
    bytesSent_ = 0;
    answersHead_ = requestHead_.method == "HEAD";
    upgradeError_.reset();
    isRefusal_ = false;
    isAborted_ = false;
    clearHead();
}

void Responder::clearHead() noexcept {
    status_ = 200;
    headers_.clear();
    trailers_.clear();
    announcedLength_.reset();
    ownAnswer_ = {};
}

void Responder::fail(Refusal answer) noexcept {
    if (answer == clientHasGone.error()) {
        if (stage_ == Stage::NotBegun) status_ = statusOfClientThatLeft;
        if (stage_ != Stage::Complete) stage_ = Stage::Broken;
        return;
    }
    if (stage_ == Stage::Streaming) stage_ = Stage::CutShort;
    if (stage_ != Stage::NotBegun) return;
    status_ = answer.status;
    headers_.rewindToMark();
    trailers_.clear();
    announcedLength_.reset();
    ownAnswer_ = answer.reason;
}

void Responder::refuse(Refusal refusal) {
    isRefusal_ = true;
    fail(refusal);
    (void)finish(); // the stage records a failure
}

Result<void> Responder::finish() {
    if (stage_ == Stage::NotBegun) {
        if (!ownAnswer_.empty()) return sendWhole(fmt::format("{}\n", ownAnswer_), HttpResponse::plainText);
        if (!announcedLength_) return sendWhole({}, {});
        beginStream({});
    }
    if (stage_ == Stage::Streaming) return endStream();
    if (hasFailed()) return failure(std::errc::broken_pipe);
    return {};
}

void Responder::requireStage(Stage stage, const char* call) const {
    threadChecker_.check("HttpResponse");
    if (stage_ != stage)
        throw std::logic_error{fmt::format("HttpResponse::{} was called after the response was sent or begun", call)};
}

void Responder::requireRoomFor(std::uint64_t count, const char* call) const {
    if (!announcedLength_ || count <= *announcedLength_ - bytesSent_) return;
    throw std::logic_error{
        fmt::format("HttpResponse::{} would pass the {} bytes of setContentLength", call, *announcedLength_)};
}

ResponseHead Responder::makeHead(std::optional<std::uint64_t> length, std::string_view contentType) const noexcept {
    ResponseHead head{.status = status_,
                      .headers = headers_.text(),
                      .hasUpgrade = headers_.hasUpgrade(),
                      .hasTrailers = !trailers_.empty(),
                      .isRefusal = isRefusal_ || requestBody_.failure().has_value()};
    if (!statusAllowsBody()) {
        // Unlike 204 and 304, a 205 is framed as if it could have a body.
        if (status_ == 205) head.contentLength = 0;
        return head;
    }
    if (!headers_.hasContentType()) head.contentType = contentType;
    head.contentLength = length;
    // The length in an answer to HEAD must be that of GET, which a handler that gave no body has not told.
    if (answersHead_ && length == 0U) head.contentLength = announcedLength_;
    head.isStreamed = !length;
    head.hasBody = !answersHead_;
    return head;
}

Result<void> Responder::sendWhole(std::string_view body, std::string_view contentType) {
    const ResponseHead head = makeHead(body.size(), contentType);
    sink_->setHead(head);
    stage_ = Stage::Broken;
    PINWHEEL_TRY(sink_->begin());
    if (head.hasBody && !body.empty()) {
        PINWHEEL_TRY(sink_->write(body));
        bytesSent_ = body.size();
    }
    return endBody();
}

void Responder::beginStream(std::string_view contentType) {
    sink_->setHead(makeHead(announcedLength_, contentType));
    stage_ = Stage::Broken;
    const Result<void> begun = sink_->begin();
    if (begun) stage_ = Stage::Streaming;
}

Result<void> Responder::prepareForPiece(std::uint64_t count, std::string_view contentType, const char* call) {
    threadChecker_.check("HttpResponse");
    if (hasFailed()) return failure(std::errc::broken_pipe);
    if (stage_ != Stage::NotBegun) requireStage(Stage::Streaming, call);
    if (hasBody()) requireRoomFor(count, call);
    if (stage_ == Stage::NotBegun) beginStream(contentType);
    if (hasFailed()) return failure(std::errc::broken_pipe);
    return {};
}

Result<void> Responder::writePiece(std::string_view piece) {
    stage_ = Stage::Broken;
    // A client that reads as fast as the handler writes never makes it wait, so the handler must yield here. This may
    // throw `Cancelled`, which loses the piece as a cancellation in the sink does.
    const MaybeYieldAfter fairness{"HttpResponse::write", Cost::SystemCall};
    if (!piece.empty()) PINWHEEL_TRY(sink_->write(piece));
    bytesSent_ += piece.size();
    stage_ = Stage::Streaming;
    return {};
}

Result<void> Responder::writeFile(const File& file, std::uint64_t offset, std::uint64_t length) {
    FilePieces pieces{file};
    while (length != 0) {
        stage_ = Stage::Broken;
        std::size_t count = PINWHEEL_TRY(sink_->writeFile(file, offset, length));
        if (count == 0) {
            stage_ = Stage::CutShort; // should the read fail, or be cancelled
            const std::string_view piece = PINWHEEL_TRY(pieces.read(offset, length));
            PINWHEEL_TRY(writePiece(piece));
            count = piece.size();
        } else {
            bytesSent_ += count;
        }
        offset += count;
        length -= count;
    }
    stage_ = Stage::Streaming;
    return {};
}

Result<void> Responder::endStream() {
    if (isAborted_) {
        stage_ = Stage::CutShort;
        return failure(std::errc::broken_pipe);
    }
    if (hasBody() && announcedLength_ && bytesSent_ != *announcedLength_) {
        stage_ = Stage::CutShort;
        return failure(std::errc::message_size);
    }
    return endBody();
}

Result<void> Responder::endBody() {
    stage_ = Stage::Broken;
    if (!trailers_.empty()) sink_->setTrailers(trailers_);
    PINWHEEL_TRY(sink_->end());
    stage_ = Stage::Complete;
    return {};
}

} // namespace pinwheel::detail
