#pragma once

#include "http/h2/stream.hpp"

namespace pinwheel::detail {

/// Owns the streams of one connection, and gives each a fiber for its handler.
///
/// A reset frees a stream's place on the wire at once, but its handler may run on. So handlers are counted here, until
/// they have ended, and a stream waits while there are as many as the limit. The protocol bounds the streams that wait,
/// and one that is reset meanwhile costs nothing more.
class Http2Streams final : public Http2Acceptor, HandlerFibers {
public:
    /// All three must outlive this object, or at least its streams.
    Http2Streams(HttpService& service, Transport& transport, Http2Session& session);
    /// Cancels the handlers that are left, and waits for them.
    ~Http2Streams();

    [[nodiscard]] Http2StreamEvents& accept(Http2StreamId id) override;
    /// Starts the handlers that there is room for. Never waits.
    void startHandlers() noexcept;
    /// The client will send nothing more.
    void noteEndOfInput() noexcept;
    /// The session will not be used again, so every stream has lost its client.
    void closeAll() noexcept;
    /// Waits.
    void awaitHandlers();

    [[nodiscard]] bool empty() const noexcept { return waiting_.empty() && others_.empty() && answered_.empty(); }
    /// Whether any open stream has a handler, or is to get one.
    [[nodiscard]] bool mayHaveMoreToSend() const noexcept;
    /// Whether any handler runs, or has left a response that is not sent yet.
    [[nodiscard]] bool isAtWork() const noexcept { return hasHandlers() || !answered_.empty(); }
    /// Times out the responses that handlers have left. Gives when to call this and `startHandlers` again.
    [[nodiscard]] Deadline enforceDeadlines() noexcept;
    /// The stream whose head has begun to arrive, or zero. No other frame can come until it has.
    [[nodiscard]] Http2StreamId incompleteHead() const noexcept { return incomplete_ != nullptr ? lastId_ : 0; }
    /// Whether a handler has ended since the last `takeHasServed`. It answers as a source does.
    [[nodiscard]] bool hasServed() { return noteReadiness(hasServed_, waiters_); }
    [[nodiscard]] bool takeHasServed() noexcept { return std::exchange(hasServed_, false); }
    /// The server's, or that of a route which has a longer one.
    [[nodiscard]] Duration longestWriteTimeout() const noexcept;

    // For the streams.
    [[nodiscard]] Transport& transport() const noexcept { return transport_; }
    [[nodiscard]] const Address& peerAddress() const noexcept { return peerAddress_; }
    void onHead(Http2Stream& stream) noexcept;
    void onClose(Http2Stream& stream) noexcept;

private:
    [[nodiscard]] bool hasHandlers() const noexcept { return handlers_ != 0; }
    [[nodiscard]] bool contains(FiberHandle fiber) const noexcept override;
    [[nodiscard]] bool tryStartHandler(Http2Stream& stream) noexcept;
    void runHandler(Http2Stream& stream);
    void endHandler(Http2Stream& stream) noexcept;
    void release(Http2Stream& stream) noexcept;

    HttpService& service_;
    Transport& transport_;
    Http2Session& session_;
    const Address peerAddress_ = peerAddressOf(transport_.fd()); ///< A handler may outlast the socket.
    List<Http2Stream> waiting_;  ///< Their heads are complete, and they have had no handler yet.
    List<Http2Stream> answered_; ///< Their handlers have ended, and they are still open.
    List<Http2Stream> others_;
    const Http2Stream* incomplete_ = nullptr;
    Http2StreamId lastId_ = 0;
    std::size_t handlers_ = 0;
    bool hasServed_ = false;
    WaitQueue waiters_;
};

} // namespace pinwheel::detail
