#pragma once

#include "http/h2/session.hpp"

namespace pinwheel::detail {

/// nghttp2's callbacks, which turn its frames into a stream's events. No exception passes through nghttp2.
struct Http2Session::Callbacks {
    /// A server's session that calls these, with `owner` as its data. Throws `std::bad_alloc`.
    [[nodiscard]] static nghttp2_session* newSession(Http2Session& owner);

    /// For a `nghttp2_data_provider` whose source is an Http2StreamEvents.
    static ssize_t pull(nghttp2_session* session, Http2StreamId id, std::uint8_t* buffer, std::size_t size,
                        std::uint32_t* flags, nghttp2_data_source* source, void* owner) noexcept;

private:
    static int onFieldsBegin(nghttp2_session* session, const nghttp2_frame* frame, void* owner) noexcept;
    static int onField(nghttp2_session* session, const nghttp2_frame* frame, const std::uint8_t* name,
                       std::size_t nameSize, const std::uint8_t* value, std::size_t valueSize, std::uint8_t flags,
                       void* owner) noexcept;
    static int onData(nghttp2_session* session, std::uint8_t flags, Http2StreamId id, const std::uint8_t* data,
                      std::size_t size, void* owner) noexcept;
    static int onFrame(nghttp2_session* session, const nghttp2_frame* frame, void* owner) noexcept;
    static int onSent(nghttp2_session* session, const nghttp2_frame* frame, void* owner) noexcept;
    static int onNotSent(nghttp2_session* session, const nghttp2_frame* frame, int error, void* owner) noexcept;
    static int onClose(nghttp2_session* session, Http2StreamId id, std::uint32_t code, void* owner) noexcept;
};

} // namespace pinwheel::detail
