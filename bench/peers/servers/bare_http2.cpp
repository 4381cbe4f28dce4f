// The floor for an HTTP/2 server on nghttp2: an epoll loop that gives each request the same reply from inside the
// library's callback, and looks at no header. It has pinwheel-http's settings and headers.
//   bare-http2 PORT THREADS

#include "epoll_server.hpp"

#include <nghttp2/nghttp2.h>

namespace {

nghttp2_nv field(std::string_view name, std::string_view value) {
    const auto bytesOf = [](std::string_view text) {
        return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
    };
    constexpr auto isConstant = NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE;
    return {bytesOf(name), bytesOf(value), name.size(), value.size(), isConstant};
}

ssize_t giveBody(nghttp2_session*, std::int32_t, std::uint8_t* buffer, std::size_t size, std::uint32_t* flags,
                 nghttp2_data_source*, void*) {
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<ssize_t>(greeting.copy(reinterpret_cast<char*>(buffer), size));
}

int answerRequest(nghttp2_session* session, const nghttp2_frame* frame, void*) {
    if (frame->hd.type != NGHTTP2_HEADERS) return 0;
    static const std::array fields{field(":status", "200"), field("date", "Thu, 01 Jan 1970 00:00:00 GMT"),
                                   field("content-type", plainText), field("content-length", "13")};
    const nghttp2_data_provider body{.read_callback = giveBody};
    return nghttp2_submit_response(session, frame->hd.stream_id, fields.data(), fields.size(), &body);
}

class BareSession {
public:
    BareSession() {
        nghttp2_session_callbacks* callbacks = nullptr;
        nghttp2_session_callbacks_new(&callbacks);
        nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, answerRequest);
        nghttp2_session_server_new(&session_, callbacks, nullptr);
        nghttp2_session_callbacks_del(callbacks);
        const std::array<nghttp2_settings_entry, 2> settings{
            {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, 100}, {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1}}};
        nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
    }
    BareSession(const BareSession&) = delete;
    BareSession& operator=(const BareSession&) = delete;
    ~BareSession() { nghttp2_session_del(session_); }

    bool answer(int fd, std::string_view input) {
        if (nghttp2_session_mem_recv(session_, reinterpret_cast<const std::uint8_t*>(input.data()), input.size()) < 0)
            return false;
        output_.clear();
        for (;;) {
            const std::uint8_t* bytes = nullptr;
            const ssize_t count = nghttp2_session_mem_send(session_, &bytes);
            if (count <= 0) break;
            output_.append(reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(count));
        }
        return output_.empty() || send(fd, output_.data(), output_.size(), MSG_NOSIGNAL) == std::ssize(output_);
    }

private:
    nghttp2_session* session_ = nullptr;
    std::string output_;
};

} // namespace

int main(int argc, char** argv) { return serveOnThreads(argc, argv, runEpollLoop<BareSession>); }
