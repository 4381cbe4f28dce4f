#pragma once

#include "http/h2/stream_link.hpp"
#include "http/response/response_sink.hpp"

#include <string>
#include <vector>

namespace pinwheel::detail {

/// The ResponseSink of HTTP/2. A handler pushes its response, and nghttp2 pulls it as the client's windows allow.
///
/// Small pieces are gathered here, and the session hears of them only at a flush or at the end. So a short response is
/// two frames, and its handler never waits. A piece that does not fit is pulled from where it is, while the handler
/// waits. Its memory is reused from one response to the next.
class Http2ResponseWriter final : public ResponseSink, NonCopyable {
public:
    Http2ResponseWriter(const Http2StreamLink& link, Http2StreamEvents& events) noexcept
        : link_{link}, events_{events} {}

    /// Starts another response.
    void start(Duration timeout) noexcept;
    [[nodiscard]] std::size_t retainedBytes() const noexcept;

    void setHead(const ResponseHead& head) override;
    [[nodiscard]] Result<void> begin() override;
    [[nodiscard]] Result<void> write(std::string_view piece) override;
    [[nodiscard]] Result<std::size_t> writeFile(const File&, std::uint64_t, std::uint64_t) override { return 0; }
    void setTrailers(std::string_view trailers) override;
    [[nodiscard]] Result<void> end() override;
    [[nodiscard]] Result<void> flush() override;
    /// Resets the stream, after what has been taken so far if that needs no wait.
    void abort() noexcept override;
    void setWriteTimeout(Duration timeout) noexcept override { state_.timeout = timeout; }
    void closeConnection() noexcept override;

    /// Lets the session have what is gathered. Never waits.
    void publish();
    /// While some of the response is unsent: resets the stream if the client has taken nothing for too long. Gives when
    /// to call again, or nothing if there is no need. A stream that only waits for its turn is not timed out.
    std::optional<Deadline> watchClient() noexcept;
    [[nodiscard]] bool hasBegun() const noexcept { return state_.hasBegun; }
    [[nodiscard]] bool isWhollySent() const noexcept { return state_.isWhollySent; }
    [[nodiscard]] Duration timeout() const noexcept { return state_.timeout; }

    // As those of Http2StreamEvents.
    [[nodiscard]] Http2StreamEvents::Pulled onPull(std::span<char> buffer);
    void onSent(bool isLast) noexcept;
    void onClientGone() noexcept { waiters_.wakeAll(); }

private:
    struct State {
        Duration timeout{};
        int status = 0;
        std::optional<std::uint64_t> contentLength;
        bool hasBody = false;
        /// With a length and no trailers, the response ends along with its last byte, as in HTTP/1. A frame for the end
        /// alone would need room in the client's windows.
        std::optional<std::uint64_t> bytesUntilEnd;
        std::size_t gatheredBytesPulled = 0;
        std::string_view lent;       ///< What is left of a piece whose `write` waits. It comes after what is gathered.
        std::optional<Deadline> due; ///< Empty until `watchClient`, and again after each frame.
        std::uint64_t progressAhead = 0; ///< As it was when `due` was set.
        bool hasBegun = false;
        bool hasEnded = false;
        bool isHeadSubmitted = false;
        bool headIsAll = false;
        bool isHeadSent = false;
        bool isWhollySent = false;
        bool isPaused = false; ///< The last pull found nothing.
        bool isAborted = false;
        bool isReset = false;
    };

    [[nodiscard]] std::string_view unpulled() const noexcept {
        return std::string_view{gathered_}.substr(state_.gatheredBytesPulled);
    }
    [[nodiscard]] bool isFlushed() const noexcept;
    /// Whether the rest of the response can go out only once the client has opened a window.
    [[nodiscard]] bool dependsOnClient() const noexcept;
    [[nodiscard]] Result<void> checkOpen() const noexcept;
    void submitHead();
    void addFields(std::string_view lines);
    /// Returns when all that it has been given is sent. Waits.
    [[nodiscard]] Result<void> awaitFlushed();
    void resetStream(nghttp2_error_code code) noexcept;

    const Http2StreamLink& link_;
    Http2StreamEvents& events_;
    State state_;
    std::string headers_;
    std::string contentType_;
    std::string trailers_;
    std::string gathered_;
    std::vector<nghttp2_nv> fields_;
    WaitQueue waiters_;
};

} // namespace pinwheel::detail
