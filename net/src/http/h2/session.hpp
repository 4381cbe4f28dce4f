#pragma once

#include "http/h2/frame_budget.hpp"
#include "http/parking.hpp"

#include <pinwheel/net/http_server.hpp>

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace pinwheel::detail {

using Http2StreamId = std::int32_t;

/// What an Http2Session tells one stream. The calls come from inside nghttp2, so none may wait. Those that are not
/// `noexcept` may throw `std::bad_alloc`.
class Http2StreamEvents {
public:
    /// What follows the bytes that `onPull` has given.
    enum class Rest : std::uint8_t { More, Nothing, Trailers };
    struct Pulled {
        std::size_t count;
        Rest rest; ///< With `More` and no bytes, there is no further pull until `Http2Session::resume`.
    };

    /// Of the head, or of the trailers. False resets the stream.
    [[nodiscard]] virtual bool onField(std::string_view name, std::string_view value) = 0;
    virtual void onHead(bool hasBody) noexcept = 0;
    virtual void onData(std::string_view bytes) = 0;
    virtual void onRequestEnd() noexcept = 0;
    /// The client's windows have room for this much of the response's body.
    [[nodiscard]] virtual Pulled onPull(std::span<char> buffer) = 0;
    /// A frame of the response has been produced.
    virtual void onSent(bool isLast) noexcept = 0;
    /// Both sides have ended the stream, or one has reset it. This is the last call.
    virtual void onClose() noexcept = 0;

protected:
    ~Http2StreamEvents() = default;
};

class Http2Acceptor {
public:
    /// A request's head begins. The stream must last until its `onClose`. May throw `std::bad_alloc`.
    [[nodiscard]] virtual Http2StreamEvents& accept(Http2StreamId id) = 0;

protected:
    ~Http2Acceptor() = default;
};

/// The protocol's state of one connection, on nghttp2: bytes in and events out, commands in and bytes out. It does no
/// I/O, and no call waits. While it has no streams it belongs to no shard.
///
/// Data counts against the connection's window only until it has arrived. It counts against its stream's until the
/// stream calls `credit`. So a body that nobody reads holds up no other, and discarded data needs no care.
class Http2Session final : public ParkedProtocol {
public:
    /// Queues the server's settings.
    explicit Http2Session(const HttpOptions& options);

    // For the connection.

    /// Input that breaks the rules resets its stream, or terminates the session.
    void receive(std::string_view bytes, Http2Acceptor& acceptor) noexcept;
    /// Adds the frames that are ready, until the queue has `limit` bytes or more. Gives false if the session is broken.
    [[nodiscard]] bool produce(ByteQueue& frames, std::size_t limit);
    /// Whether there has been input or a command since `produce` last ran out of frames.
    [[nodiscard]] bool mayHaveFrames() const noexcept { return mayHaveFrames_; }
    /// Each command wakes these.
    [[nodiscard]] WaitQueue& waiters() noexcept { return waiters_; }
    /// False after a termination, and while so many frames are queued that input could only add to them.
    [[nodiscard]] bool takesInput() const noexcept;
    /// Whether the client's preface and first settings have come.
    [[nodiscard]] bool hasBegun() const noexcept { return hasBegun_; }
    [[nodiscard]] bool isTerminating() const noexcept { return isTerminating_; }
    /// Whether it has terminated with another code than NO_ERROR, by its own decision or nghttp2's.
    [[nodiscard]] bool hasFailed() const noexcept { return hasFailed_; }
    /// Whether all has been produced that ever will be.
    [[nodiscard]] bool hasEnded() const noexcept;

    /// Tells the client to begin no more streams, and calls `goAway` once it has shown that it has heard.
    void announceGoAway() noexcept;
    /// The streams that have begun go on, and later ones are ignored, so that the client may repeat them elsewhere.
    void goAway() noexcept;
    [[nodiscard]] bool isGoingAway() const noexcept { return isGoingAway_; }
    /// Sends GOAWAY and nothing more.
    void terminate(nghttp2_error_code code) noexcept;

    // For streams that are open. Without memory for a command, the session terminates.

    void sendContinue(Http2StreamId id) noexcept;
    /// The body, if there is one, is pulled from `body`. The fields are copied.
    void sendHead(Http2StreamId id, std::span<const nghttp2_nv> fields, Http2StreamEvents* body) noexcept;
    /// From the `onPull` that gives `Rest::Trailers`.
    void sendTrailers(Http2StreamId id, std::span<const nghttp2_nv> fields) noexcept;
    void resume(Http2StreamId id) noexcept;
    /// What is queued for the stream is dropped.
    void resetStream(Http2StreamId id, nghttp2_error_code code) noexcept;
    /// Lets the client send that many more bytes.
    void credit(Http2StreamId id, std::size_t count) noexcept;
    /// For a body that is being read: lets more of it be in flight.
    void widenWindow(Http2StreamId id) noexcept;
    /// How many bytes of a body the client would take now.
    [[nodiscard]] std::size_t roomFor(Http2StreamId id) const noexcept;
    /// Grows with each frame of data that is sent for any stream, but is zero while this stream's own window is shut.
    [[nodiscard]] std::uint64_t progressAheadOf(Http2StreamId id) const noexcept;

private:
    struct Callbacks;
    struct Free {
        void operator()(nghttp2_session* session) const noexcept { nghttp2_session_del(session); }
    };

    void onGoAwaySent(std::uint32_t code) noexcept;
    /// Takes what a command of nghttp2's has returned.
    void finishCommand(int outcome) noexcept;

    std::unique_ptr<nghttp2_session, Free> session_;
    const std::size_t mostQueuedFrames_;
    FrameBudget budget_;
    Http2Acceptor* acceptor_ = nullptr;        ///< During `receive`.
    Http2StreamEvents* takesFields_ = nullptr; ///< The stream of the latest block of fields.
    WaitQueue waiters_;
    std::uint64_t dataFramesSent_ = 0;
    bool mayHaveFrames_ = true;
    bool hasBegun_ = false;
    bool awaitsPong_ = false;
    bool isGoingAway_ = false;
    bool isTerminating_ = false;
    bool hasFailed_ = false;
    bool isBroken_ = false; ///< Not even GOAWAY can be sent.
};

/// A field for nghttp2, which refers to the two texts.
[[nodiscard]] inline nghttp2_nv makeHttp2Field(std::string_view name, std::string_view value) noexcept {
    const auto bytesOf = [](std::string_view text) {
        return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
    };
    return {bytesOf(name), bytesOf(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

} // namespace pinwheel::detail
