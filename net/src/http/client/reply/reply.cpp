#include <pinwheel/net/http_reply.hpp>

#include "http/client/errors.hpp"
#include "http/client/reply/reply_source.hpp"
#include "http/header_rules.hpp"

namespace pinwheel {
namespace {

Result<std::optional<std::string_view>> peekNext(detail::ReplySource& source) {
    if (source.bytesLent != 0) source.consume(std::exchange(source.bytesLent, 0));
    return source.peek();
}

Result<std::optional<std::string_view>> peekUnlessLost(detail::ReplySource& source) {
    if (!source.loss) return peekNext(source);
    detail::noteReady();
    return failure(source.loss);
}

/// The next bytes of the body, which are empty at its end. Waits.
Result<std::string_view> awaitPiece(detail::ReplySource& source, Deadline deadline) {
    for (;;) {
        const std::optional<std::string_view> piece = PINWHEEL_TRY(peekNext(source));
        if (piece) return *piece;
        PINWHEEL_TRY(source.awaitMore(deadline));
    }
}

std::size_t takeInto(std::span<char> buffer, std::string_view piece, detail::ReplySource& source) noexcept {
    const std::size_t count = piece.copy(buffer.data(), buffer.size());
    source.consume(count);
    return count;
}

/// A read times out only when it would wait, so a server that always has more ready would never meet the deadline. So
/// once that has passed, only as much more is taken as had arrived by then.
Result<void> appendRest(std::string& body, detail::ReplySource& source, std::size_t limit, Deadline deadline) {
    std::optional<std::size_t> sizeInTime;
    for (;;) {
        detail::maybeYieldBefore("HttpReply::readAll", detail::Cost::Memory);
        const std::string_view piece = PINWHEEL_TRY(awaitPiece(source, deadline));
        if (piece.empty()) return {};
        if (piece.size() > limit - body.size()) return detail::httpFailure(HttpError::ReplyTooLarge);
        if (!sizeInTime && detail::hasPassed(deadline)) sizeInTime = body.size() + source.mostBytesArrived();
        if (sizeInTime && body.size() >= *sizeInTime) return failure(std::errc::timed_out);
        body += piece;
        source.consume(piece.size());
    }
}

} // namespace

HttpReply::HttpReply(std::unique_ptr<detail::ReplySource> source) noexcept : source_{std::move(source)} {}
HttpReply::HttpReply(HttpReply&&) noexcept = default;
HttpReply& HttpReply::operator=(HttpReply&&) noexcept = default;
HttpReply::~HttpReply() = default;

int HttpReply::status() const noexcept { return source_->head.status; }

std::optional<std::string_view> HttpReply::header(std::string_view name) const noexcept {
    return detail::findHeader(headers(), name);
}

std::span<const HttpField> HttpReply::headers() const noexcept { return source_->head.headers; }

std::optional<std::uint64_t> HttpReply::contentLength() const noexcept { return source_->head.contentLength; }

std::string_view HttpReply::redirectedTo() const noexcept { return source_->redirectedTo; }

bool HttpReply::uploadIsComplete() const noexcept { return source_->uploadIsComplete; }

Result<std::size_t> HttpReply::read(std::span<char> buffer, Deadline deadline) {
    detail::maybeYieldBefore("HttpReply::read", detail::Cost::Memory);
    if (source_->loss) return failure(source_->loss);
    if (buffer.empty()) return 0;
    const std::string_view piece = PINWHEEL_TRY(awaitPiece(*source_, deadline));
    source_->hasBeenRead = true;
    return takeInto(buffer, piece, *source_);
}

Result<std::string_view> HttpReply::readPiece(Deadline deadline) {
    detail::maybeYieldBefore("HttpReply::readPiece", detail::Cost::Memory);
    if (source_->loss) return failure(source_->loss);
    const std::string_view piece = PINWHEEL_TRY(awaitPiece(*source_, deadline));
    source_->hasBeenRead = true;
    source_->bytesLent = piece.size();
    return piece;
}

Result<std::optional<std::size_t>> HttpReply::tryRead(std::span<char> buffer) {
    const std::optional<std::string_view> piece = PINWHEEL_TRY(peekUnlessLost(*source_));
    if (!piece) return std::nullopt;
    source_->hasBeenRead = true;
    return takeInto(buffer, *piece, *source_);
}

bool HttpReply::isReadable() const {
    const Result<std::optional<std::string_view>> piece = peekUnlessLost(*source_);
    return !piece || piece->has_value();
}

Result<std::string> HttpReply::readAll(std::size_t limit, Deadline deadline) {
    if (source_->loss) return failure(source_->loss);
    const detail::ReplyHead& head = source_->head;
    const bool announcesTooMuch = head.framing == detail::ReplyHead::Framing::Length && *head.contentLength > limit;
    if (announcesTooMuch && !source_->hasBeenRead) return detail::httpFailure(HttpError::ReplyTooLarge);

    std::string body;
    const auto noteLoss = [&](std::error_code cause) {
        if (!body.empty()) source_->loss = cause;
    };
    Result<void> appended;
    try {
        appended = appendRest(body, *source_, limit, deadline);
    } catch (...) {
        noteLoss(std::make_error_code(std::errc::operation_canceled));
        throw;
    }
    if (!appended) {
        noteLoss(appended.error());
        return failure(appended.error());
    }
    source_->hasBeenRead = true;
    return body;
}

Result<AnyStream> HttpReply::takeStream() { return AnyStream{PINWHEEL_TRY(detail::takeUpgradedStream(*this))}; }

Result<detail::UpgradedStream> detail::takeUpgradedStream(HttpReply& reply) {
    ReplySource& source = ReplySource::of(reply);
    if (!source.head.isUpgrade()) return upgradeRefusedWith(source.head.status);
    return source.takeStream();
}

} // namespace pinwheel
