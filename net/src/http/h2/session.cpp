#include "http/h2/session.hpp"

#include "http/h2/session_callbacks.hpp"

#include <algorithm>
#include <array>

namespace pinwheel::detail {
namespace {

/// A stream starts with the protocol's 64 KiB, which is what an unread body can make the server hold.
constexpr std::int32_t windowOfBodyBeingRead = 256 * 1024;
constexpr std::int32_t windowOfConnection = 1024 * 1024;

/// For an error that has ended `nghttp2_session_mem_recv`.
nghttp2_error_code errorCodeOf(ssize_t error) noexcept {
    if (error == NGHTTP2_ERR_BAD_CLIENT_MAGIC) return NGHTTP2_PROTOCOL_ERROR;
    if (error == NGHTTP2_ERR_NOMEM || error == NGHTTP2_ERR_CALLBACK_FAILURE) return NGHTTP2_INTERNAL_ERROR;
    return NGHTTP2_ENHANCE_YOUR_CALM; // too many pings, settings or continuations
}

} // namespace

Http2Session::Http2Session(const HttpOptions& options)
    : session_{Callbacks::newSession(*this)}, mostQueuedFrames_{256 + 4 * std::size_t{options.maxConcurrentStreams}},
      budget_{options.maxConcurrentStreams} {
    const auto maxHeaderBytes = static_cast<std::uint32_t>(std::min<std::size_t>(options.maxHeaderBytes, UINT32_MAX));
    const std::array<nghttp2_settings_entry, 3> settings{{
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, options.maxConcurrentStreams},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, maxHeaderBytes},
        {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1},
    }};
    finishCommand(nghttp2_submit_settings(session_.get(), NGHTTP2_FLAG_NONE, settings.data(), settings.size()));
    finishCommand(nghttp2_session_set_local_window_size(session_.get(), NGHTTP2_FLAG_NONE, 0, windowOfConnection));
}

// ---- The connection

void Http2Session::receive(std::string_view bytes, Http2Acceptor& acceptor) noexcept {
    acceptor_ = &acceptor;
    const auto* start = reinterpret_cast<const std::uint8_t*>(bytes.data());
    const ssize_t outcome = nghttp2_session_mem_recv(session_.get(), start, bytes.size());
    if (outcome < 0) terminate(errorCodeOf(outcome));
    if (!budget_.payFor(bytes)) terminate(NGHTTP2_ENHANCE_YOUR_CALM);
    mayHaveFrames_ = true;
}

bool Http2Session::produce(ByteQueue& frames, std::size_t limit) {
    while (mayHaveFrames_ && !isBroken_ && frames.size() < limit) {
        const std::uint8_t* bytes = nullptr;
        const ssize_t count = nghttp2_session_mem_send(session_.get(), &bytes);
        if (count > 0) frames.append({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(count)});
        if (count == 0) mayHaveFrames_ = false;
        if (count < 0) isBroken_ = true;
    }
    return !isBroken_;
}

bool Http2Session::takesInput() const noexcept {
    if (isTerminating_ || nghttp2_session_want_read(session_.get()) == 0) return false;
    return nghttp2_session_get_outbound_queue_size(session_.get()) < mostQueuedFrames_;
}

bool Http2Session::hasEnded() const noexcept {
    return nghttp2_session_want_read(session_.get()) == 0 && nghttp2_session_want_write(session_.get()) == 0;
}

/// RFC 9113, section 6.8. A ping would overtake the notice in nghttp2's queue, so `onGoAwaySent` adds it.
void Http2Session::announceGoAway() noexcept {
    finishCommand(nghttp2_submit_shutdown_notice(session_.get()));
    awaitsPong_ = true;
}

void Http2Session::onGoAwaySent(std::uint32_t code) noexcept {
    hasFailed_ |= code != NGHTTP2_NO_ERROR;
    if (!isGoingAway_ && awaitsPong_) finishCommand(nghttp2_submit_ping(session_.get(), NGHTTP2_FLAG_NONE, nullptr));
}

void Http2Session::goAway() noexcept {
    if (std::exchange(isGoingAway_, true)) return;
    const Http2StreamId last = nghttp2_session_get_last_proc_stream_id(session_.get());
    finishCommand(nghttp2_submit_goaway(session_.get(), NGHTTP2_FLAG_NONE, last, NGHTTP2_NO_ERROR, nullptr, 0));
}

void Http2Session::terminate(nghttp2_error_code code) noexcept {
    if (std::exchange(isTerminating_, true)) return;
    isGoingAway_ = true;
    if (nghttp2_session_terminate_session(session_.get(), code) != 0) isBroken_ = true;
    mayHaveFrames_ = true;
    waiters_.wakeAll();
}

// ---- Streams

void Http2Session::sendContinue(Http2StreamId id) noexcept {
    const nghttp2_nv status = makeHttp2Field(":status", "100");
    finishCommand(nghttp2_submit_headers(session_.get(), NGHTTP2_FLAG_NONE, id, nullptr, &status, 1, nullptr));
}

void Http2Session::sendHead(Http2StreamId id, std::span<const nghttp2_nv> fields, Http2StreamEvents* body) noexcept {
    // By default, and by some clients' wish, an endless body would keep all later ones waiting. So bodies take turns.
    constexpr nghttp2_extpri inTurns{.urgency = NGHTTP2_EXTPRI_DEFAULT_URGENCY, .inc = 1};
    if (body != nullptr) (void)nghttp2_session_change_extpri_stream_priority(session_.get(), id, &inTurns, 1);

    const nghttp2_data_provider provider{.source = {.ptr = body}, .read_callback = Callbacks::pull};
    const nghttp2_data_provider* given = body != nullptr ? &provider : nullptr;
    finishCommand(nghttp2_submit_response(session_.get(), id, fields.data(), fields.size(), given));
}

void Http2Session::sendTrailers(Http2StreamId id, std::span<const nghttp2_nv> fields) noexcept {
    finishCommand(nghttp2_submit_trailer(session_.get(), id, fields.data(), fields.size()));
}

void Http2Session::resume(Http2StreamId id) noexcept { finishCommand(nghttp2_session_resume_data(session_.get(), id)); }

void Http2Session::resetStream(Http2StreamId id, nghttp2_error_code code) noexcept {
    finishCommand(nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, id, code));
}

void Http2Session::credit(Http2StreamId id, std::size_t count) noexcept {
    finishCommand(nghttp2_session_consume_stream(session_.get(), id, count));
}

void Http2Session::widenWindow(Http2StreamId id) noexcept {
    finishCommand(nghttp2_session_set_local_window_size(session_.get(), NGHTTP2_FLAG_NONE, id, windowOfBodyBeingRead));
}

std::size_t Http2Session::roomFor(Http2StreamId id) const noexcept {
    const std::int32_t ofStream = nghttp2_session_get_stream_remote_window_size(session_.get(), id);
    const std::int32_t ofConnection = nghttp2_session_get_remote_window_size(session_.get());
    return static_cast<std::size_t>(std::max(std::min(ofStream, ofConnection), 0));
}

std::uint64_t Http2Session::progressAheadOf(Http2StreamId id) const noexcept {
    return nghttp2_session_get_stream_remote_window_size(session_.get(), id) > 0 ? dataFramesSent_ : 0;
}

/// The other errors say that the stream is closing, which it will be told.
void Http2Session::finishCommand(int outcome) noexcept {
    if (outcome == NGHTTP2_ERR_NOMEM) terminate(NGHTTP2_INTERNAL_ERROR);
    mayHaveFrames_ = true;
    waiters_.wakeAll();
}

} // namespace pinwheel::detail
