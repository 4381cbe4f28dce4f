#include "http/client/local_reply.hpp"

#include "http/h1/response_head_text.hpp"

namespace pinwheel::detail {

Result<std::optional<std::string_view>> LocalReply::peek() {
    const bool isReady = noteReadiness(!pipe_.empty() || hasEnded(), progress_);
    if (!isReady) return std::nullopt;
    if (pipe_.empty() && state_ == State::CutShort) return failure(Error::EndOfStream);
    return pipe_.nextToSend();
}

void LocalReply::consume(std::size_t count) noexcept {
    pipe_.consume(count);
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
        piece.remove_prefix(pipe_.gather(piece));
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
