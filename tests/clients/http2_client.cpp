#include "http2_client.hpp"

#include <http/h2/session.hpp>

namespace pinwheel::test {

class Http2Client::Call final : public SteppingCall {
public:
    Call(Http2Client& client, const CallHead& head) : client_{client}, bytesLeft_{head.length} {
        Fields fields{{":method", head.method}, {":scheme", "http"}, {":authority", "h"}, {":path", head.target}};
        fields.insert(fields.end(), head.headers.begin(), head.headers.end());
        if (head.length > 0U) fields.emplace_back("content-length", std::to_string(*head.length));
        std::vector<nghttp2_nv> list;
        for (const auto& [name, value] : fields) list.push_back(detail::makeHttp2Field(name, value));
        const nghttp2_data_provider body{.read_callback = pull};
        id_ = nghttp2_submit_request(client.session_, nullptr, list.data(), list.size(),
                                     head.length == 0U ? nullptr : &body, this);
        isClosed_ = id_ < 0;
        client.commands_.setReadable();
    }

    ~Call() override {
        if (isClosed_) return;
        nghttp2_session_set_stream_user_data(client_.session_, id_, nullptr);
        nghttp2_submit_rst_stream(client_.session_, NGHTTP2_FLAG_NONE, id_, NGHTTP2_CANCEL);
        client_.commands_.setReadable();
    }

    Result<void> write(std::string_view bytes, Deadline deadline) override {
        unsent_ += bytes;
        resume();
        while (!unsent_.empty()) {
            if (isOver()) return failure(std::errc::broken_pipe);
            PINWHEEL_TRY(client_.progress_.wait(deadline, "a window"));
        }
        return {};
    }
    void endBody() override {
        bytesLeft_ = unsent_.size();
        resume();
    }

    static void install(nghttp2_session_callbacks* callbacks) {
        nghttp2_session_callbacks_set_on_header_callback(callbacks, onField);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, onData);
        nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, onFrame);
        nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, onClose);
    }

private:
    [[nodiscard]] bool isOver() const { return isClosed_ || client_.hasEnded_; }
    void resume() {
        nghttp2_session_resume_data(client_.session_, id_);
        client_.commands_.setReadable();
    }

    void receiveMore() override {
        if (isOver()) {
            answer().end = HttpAnswer::End::Cut;
            return;
        }
        if (answer().body.size() != credited_) {
            nghttp2_session_consume_stream(client_.session_, id_, answer().body.size() - credited_);
            credited_ = answer().body.size();
            client_.commands_.setReadable();
        }
        client_.progress_.wait({}, "a response").value();
    }

    static Call* of(nghttp2_session* session, std::int32_t id) {
        return static_cast<Call*>(nghttp2_session_get_stream_user_data(session, id));
    }

    static ssize_t pull(nghttp2_session* session, std::int32_t id, std::uint8_t* buffer, std::size_t size,
                        std::uint32_t* flags, nghttp2_data_source*, void*) {
        Call* call = of(session, id);
        if (call == nullptr) return NGHTTP2_ERR_DEFERRED;
        const std::size_t count = call->unsent_.copy(reinterpret_cast<char*>(buffer), size);
        call->unsent_.erase(0, count);
        if (call->bytesLeft_) *call->bytesLeft_ -= count;
        if (call->bytesLeft_ == 0U) *flags |= NGHTTP2_DATA_FLAG_EOF;
        return count != 0 || call->bytesLeft_ == 0U ? static_cast<ssize_t>(count) : ssize_t{NGHTTP2_ERR_DEFERRED};
    }

    static int onField(nghttp2_session* session, const nghttp2_frame* frame, const std::uint8_t* nameBytes,
                       std::size_t nameSize, const std::uint8_t* valueBytes, std::size_t valueSize, std::uint8_t,
                       void*) {
        Call* call = of(session, frame->hd.stream_id);
        if (call == nullptr) return 0;
        const std::string name(nameBytes, nameBytes + nameSize);
        const std::string value(valueBytes, valueBytes + valueSize);
        if (name != ":status") {
            (call->hasHead_ ? call->answer().trailers : call->answer().headers).emplace_back(name, value);
        } else if (value == "100") {
            call->answer().hasContinue = true;
        } else {
            call->answer().status = std::stoi(value);
        }
        return 0;
    }

    static int onData(nghttp2_session* session, std::uint8_t, std::int32_t id, const std::uint8_t* data,
                      std::size_t size, void*) {
        if (Call* call = of(session, id)) call->answer().body.append(reinterpret_cast<const char*>(data), size);
        return nghttp2_session_consume_connection(session, size);
    }

    static int onFrame(nghttp2_session* session, const nghttp2_frame* frame, void* client) {
        if (frame->hd.type == NGHTTP2_GOAWAY)
            static_cast<Http2Client*>(client)->goAways_.push_back(frame->goaway.last_stream_id);
        Call* call = of(session, frame->hd.stream_id);
        if (call == nullptr || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA)) return 0;
        call->hasHead_ = call->answer().status != 0;
        if ((frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) call->answer().end = HttpAnswer::End::Whole;
        return 0;
    }

    static int onClose(nghttp2_session* session, std::int32_t id, std::uint32_t, void*) {
        if (Call* call = of(session, id)) call->isClosed_ = true;
        return 0;
    }

    Http2Client& client_;
    std::int32_t id_ = 0;
    std::optional<std::uint64_t> bytesLeft_;
    std::string unsent_;
    std::size_t credited_ = 0;
    bool hasHead_ = false;
    bool isClosed_ = false;
};

Http2Client::Http2Client(detail::Transport transport, std::uint32_t window) : transport_{std::move(transport)} {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_option* options = nullptr;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_option_new(&options);
    Call::install(callbacks);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_session_client_new2(&session_, callbacks, this, options);
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);

    const nghttp2_settings_entry setting{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window};
    nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, &setting, 1);
    nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0,
                                          std::max<std::int32_t>(static_cast<std::int32_t>(window), 65535));
    pump_ = spawn([this] { pump(); });
}

Http2Client::~Http2Client() {
    pump_ = {};
    nghttp2_session_del(session_);
}

std::unique_ptr<HttpCall> Http2Client::begin(const CallHead& head) { return std::make_unique<Call>(*this, head); }

void Http2Client::awaitClose() {
    while (!hasEnded_) progress_.wait({}, "the server's close").value();
}

void Http2Client::pump() {
    struct Room {
        Http2Client& client;
        [[nodiscard]] bool isReadable() const {
            return !client.output_.empty() && client.transport_.tcp().isWritable();
        }
    };
    const Room room{*this};
    while (transfer()) {
        progress_.wakeAll();
        waitAny({transport_, commands_, room}).value();
    }
    transport_.close();
    hasEnded_ = true;
    progress_.wakeAll();
}

Result<void> Http2Client::transfer() {
    commands_.unsetReadable();
    std::array<char, 16384> buffer{};
    const std::optional<std::size_t> count = PINWHEEL_TRY(transport_.tryRead(buffer));
    if (count == 0U) return failure(Error::EndOfStream);
    if (nghttp2_session_mem_recv(session_, reinterpret_cast<const std::uint8_t*>(buffer.data()), count.value_or(0)) < 0)
        return failure(std::errc::bad_message);

    for (;;) {
        const std::uint8_t* bytes = nullptr;
        const ssize_t size = nghttp2_session_mem_send(session_, &bytes);
        if (size <= 0) break;
        output_.append(reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size));
    }
    if (output_.empty()) return {};
    // After a failure to write, there may still be responses to read.
    output_.erase(0, transport_.tryWrite(output_).value_or(output_.size()).value_or(0));
    return {};
}

std::unique_ptr<HttpCall> beginHttp2Call(const Address& server, const CallHead& head) {
    struct CallWithClient final : HttpCall {
        CallWithClient(const Address& address, const CallHead& itsHead) : client{address}, call{client.begin(itsHead)} {
            yield(); // so that the request is sent, as in HTTP/1
        }
        Result<void> write(std::string_view bytes, Deadline deadline) override { return call->write(bytes, deadline); }
        void endBody() override { call->endBody(); }
        const HttpAnswer& awaitUntil(const std::function<bool(const HttpAnswer&)>& holds) override {
            return call->awaitUntil(holds);
        }

        Http2Client client;
        std::unique_ptr<HttpCall> call;
    };
    return std::make_unique<CallWithClient>(server, head);
}

} // namespace pinwheel::test
