#include "http/h2/session_callbacks.hpp"

#include "http/h2/allocator.hpp"

#include <new>

namespace pinwheel::detail {
namespace {

Http2Session& sessionOf(void* owner) noexcept { return *static_cast<Http2Session*>(owner); }

/// Null for a stream that has closed, or was never accepted.
Http2StreamEvents* eventsOf(nghttp2_session* session, Http2StreamId id) noexcept {
    return static_cast<Http2StreamEvents*>(nghttp2_session_get_stream_user_data(session, id));
}

std::string_view textAt(const std::uint8_t* bytes, std::size_t size) noexcept {
    return {reinterpret_cast<const char*>(bytes), size};
}

bool isPartOfMessage(const nghttp2_frame& frame) noexcept {
    return frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA;
}

bool endsStream(const nghttp2_frame& frame) noexcept { return (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0; }

bool carriesData(const nghttp2_frame& frame) noexcept {
    return frame.hd.type == NGHTTP2_DATA && frame.hd.length > frame.data.padlen;
}

bool isContinue(const nghttp2_frame& frame) noexcept {
    if (frame.hd.type != NGHTTP2_HEADERS || endsStream(frame)) return false;
    const nghttp2_nv& status = *frame.headers.nva;
    return textAt(status.value, status.valuelen) == "100";
}

/// Resets the stream. Without this callback, some versions of nghttp2 drop the field and pass the request on.
int onInvalidField(nghttp2_session*, const nghttp2_frame*, const std::uint8_t*, std::size_t, const std::uint8_t*,
                   std::size_t, std::uint8_t, void*) noexcept {
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

/// Owns what `make` gives, until `free` is called on it.
template <typename T>
auto makeOwned(int (*make)(T**), void (*free)(T*)) {
    T* made = nullptr;
    if (make(&made) != 0) throw std::bad_alloc{};
    return std::unique_ptr<T, void (*)(T*)>{made, free};
}

} // namespace

nghttp2_session* Http2Session::Callbacks::newSession(Http2Session& owner) {
    const auto callbacks = makeOwned(nghttp2_session_callbacks_new, nghttp2_session_callbacks_del);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks.get(), onFieldsBegin);
    nghttp2_session_callbacks_set_on_header_callback(callbacks.get(), onField);
    nghttp2_session_callbacks_set_on_invalid_header_callback(callbacks.get(), onInvalidField);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks.get(), onData);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks.get(), onFrame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks.get(), onSent);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks.get(), onNotSent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks.get(), onClose);

    constexpr std::size_t longestResponseHead = std::size_t{1024} * 1024;
    const auto options = makeOwned(nghttp2_option_new, nghttp2_option_del);
    nghttp2_option_set_no_auto_window_update(options.get(), 1);
    nghttp2_option_set_no_closed_streams(options.get(), 1);
    nghttp2_option_set_max_send_header_block_length(options.get(), longestResponseHead);

    nghttp2_session* session = nullptr;
    nghttp2_mem allocator = http2Allocator();
    if (nghttp2_session_server_new3(&session, callbacks.get(), &owner, options.get(), &allocator) != 0)
        throw std::bad_alloc{};
    return session;
}

int Http2Session::Callbacks::onFieldsBegin(nghttp2_session* session, const nghttp2_frame* frame, void* owner) noexcept {
    Http2Session& self = sessionOf(owner);
    const Http2StreamId id = frame->hd.stream_id;
    if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) {
        self.takesFields_ = eventsOf(session, id);
        return 0;
    }
    try {
        self.takesFields_ = &self.acceptor_->accept(id);
    } catch (const std::bad_alloc&) {
        self.resetStream(id, NGHTTP2_REFUSED_STREAM);
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    (void)nghttp2_session_set_stream_user_data(session, id, self.takesFields_); // the stream has just been opened
    return 0;
}

int Http2Session::Callbacks::onField(nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name,
                                     std::size_t nameSize, const std::uint8_t* value, std::size_t valueSize,
                                     std::uint8_t, void* owner) noexcept {
    Http2Session& self = sessionOf(owner);
    if (self.takesFields_ == nullptr) return 0;
    try {
        if (self.takesFields_->onField(textAt(name, nameSize), textAt(value, valueSize))) return 0;
        self.resetStream(frame->hd.stream_id, NGHTTP2_ENHANCE_YOUR_CALM);
    } catch (const std::bad_alloc&) {
        self.resetStream(frame->hd.stream_id, NGHTTP2_INTERNAL_ERROR);
    }
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

int Http2Session::Callbacks::onData(nghttp2_session* session, std::uint8_t, Http2StreamId id, const std::uint8_t* data,
                                    std::size_t size, void* owner) noexcept {
    sessionOf(owner).finishCommand(nghttp2_session_consume_connection(session, size));
    try {
        if (Http2StreamEvents* stream = eventsOf(session, id)) stream->onData(textAt(data, size));
    } catch (const std::bad_alloc&) {
        return NGHTTP2_ERR_CALLBACK_FAILURE; // after a mere reset, the body's end could still follow the gap
    }
    return 0;
}

int Http2Session::Callbacks::onFrame(nghttp2_session* session, const nghttp2_frame* frame, void* owner) noexcept {
    Http2Session& self = sessionOf(owner);
    if (frame->hd.type == NGHTTP2_SETTINGS) self.hasBegun_ = true;
    const bool isPong = frame->hd.type == NGHTTP2_PING && (frame->hd.flags & NGHTTP2_FLAG_ACK) != 0;
    if (isPong && self.awaitsPong_) self.goAway();
    if (!isPartOfMessage(*frame)) return 0;

    Http2StreamEvents* stream = eventsOf(session, frame->hd.stream_id);
    if (stream == nullptr) return 0;
    if (carriesData(*frame)) self.budget_.noteData();
    const bool isHead = frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
    if (isHead) stream->onHead(!endsStream(*frame));
    if (endsStream(*frame)) stream->onRequestEnd();
    return 0;
}

ssize_t Http2Session::Callbacks::pull(nghttp2_session*, Http2StreamId, std::uint8_t* buffer, std::size_t size,
                                      std::uint32_t* flags, nghttp2_data_source* source, void*) noexcept {
    using Rest = Http2StreamEvents::Rest;
    try {
        auto& stream = *static_cast<Http2StreamEvents*>(source->ptr);
        const Http2StreamEvents::Pulled pulled = stream.onPull({reinterpret_cast<char*>(buffer), size});
        if (pulled.rest == Rest::More && pulled.count == 0) return NGHTTP2_ERR_DEFERRED;
        if (pulled.rest != Rest::More) *flags |= NGHTTP2_DATA_FLAG_EOF;
        if (pulled.rest == Rest::Trailers) *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        return static_cast<ssize_t>(pulled.count);
    } catch (const std::bad_alloc&) {
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
}

int Http2Session::Callbacks::onSent(nghttp2_session* session, const nghttp2_frame* frame, void* owner) noexcept {
    Http2Session& self = sessionOf(owner);
    if (frame->hd.type == NGHTTP2_GOAWAY) self.onGoAwaySent(frame->goaway.error_code);
    if (!isPartOfMessage(*frame) || isContinue(*frame)) return 0;
    if (frame->hd.type == NGHTTP2_HEADERS) self.budget_.noteResponse();
    if (carriesData(*frame)) {
        self.budget_.noteData();
        ++self.dataFramesSent_;
    }
    if (Http2StreamEvents* stream = eventsOf(session, frame->hd.stream_id)) stream->onSent(endsStream(*frame));
    return 0;
}

/// nghttp2 drops a head that is too large, and would leave its client waiting.
int Http2Session::Callbacks::onNotSent(nghttp2_session*, const nghttp2_frame* frame, int error, void* owner) noexcept {
    if (error == NGHTTP2_ERR_FRAME_SIZE_ERROR)
        sessionOf(owner).resetStream(frame->hd.stream_id, NGHTTP2_INTERNAL_ERROR);
    return 0;
}

int Http2Session::Callbacks::onClose(nghttp2_session* session, Http2StreamId id, std::uint32_t, void* owner) noexcept {
    Http2StreamEvents* stream = eventsOf(session, id);
    if (stream == nullptr) return 0;
    Http2Session& self = sessionOf(owner);
    if (self.takesFields_ == stream) self.takesFields_ = nullptr;
    (void)nghttp2_session_set_stream_user_data(session, id, nullptr);
    stream->onClose();
    return 0;
}

} // namespace pinwheel::detail
