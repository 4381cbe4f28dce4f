#include "http/client/local/local_reply.hpp"

#include "http/h1/message/response_head_text.hpp"

namespace pinwheel::detail {

Result<std::optional<std::string_view>> LocalReply::peek() {
    if (beingRead_.empty()) beingRead_.swap(written_);
    const bool isReady = noteReadiness(!beingRead_.empty() || hasEnded(), progress_);
    if (!isReady) return std::nullopt;
    if (beingRead_.empty() && state_ == State::CutShort) return failure(Error::EndOfStream);
    return beingRead_.view();
}

void LocalReply::consume(std::size_t count) noexcept {
    beingRead_.consume(count);
    progress_.wakeAll();
}

/// The head goes through HTTP/1's text, so that a test sees the headers that a client would.
void LocalReply::setHead(const ResponseHead& given) {
    composeResponseHead(headText_, given, {.isHttp11 = true, .keepAlive = true});
}

Result<void> LocalReply::begin() {
    std::string_view text = headText_;
    return ReplyHeadParser{head, SIZE_MAX, answersHead_}.take(text);
}

Result<void> LocalReply::write(std::string_view piece) {
    while (!piece.empty()) {
        while (isFull()) PINWHEEL_TRY(progress_.wait({}, "the reader of callRoutes' reply"));
        const std::string_view fitting = piece.substr(0, mostReplyBytesHeld - written_.size());
        written_.append(fitting);
        piece.remove_prefix(fitting.size());
        progress_.wakeAll();
    }
    return {};
}

Result<void> LocalReply::end() {
    state_ = State::Whole;
    progress_.wakeAll();
    return {};
}

Result<void> LocalReply::flush() {
    wasFlushed_ = true;
    progress_.wakeAll();
    return {};
}

void LocalReply::abort() noexcept {
    if (state_ == State::Open) state_ = State::CutShort;
    wasFlushed_ = true;
    progress_.wakeAll();
}

} // namespace pinwheel::detail
