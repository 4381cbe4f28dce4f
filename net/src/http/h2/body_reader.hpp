#pragma once

#include "http/h2/response_writer.hpp"
#include "http/request/body_source.hpp"

namespace pinwheel::detail {

/// The BodySource of HTTP/2. The connection must keep reading for the sake of other streams, so a body is held here as
/// it arrives. The stream's window bounds that: the client gets credit for a piece only when the handler is done with
/// it.
class Http2BodyReader final : public BodySource, NonCopyable {
public:
    Http2BodyReader(const Http2StreamLink& link, Http2ResponseWriter& response) noexcept
        : link_{link}, response_{response} {}

    /// Starts another body.
    void start(Duration timeout) noexcept { state_ = {.timeout = timeout}; }
    void expectContinue() noexcept { state_.owesContinue = true; }
    /// Nobody will read the rest, so it is dropped as it comes.
    void discard() noexcept;

    void setTiming(BodyTiming timing) noexcept override;
    [[nodiscard]] Refusable<std::string_view> nextPiece(std::uint64_t room, Deadline deadline) override;

    /// Whether the client has sent all of it.
    [[nodiscard]] bool hasEnded() const noexcept { return state_.hasEnded; }
    /// Whether `nextPiece` would not wait. It answers as a source does.
    [[nodiscard]] bool isReadable();

    // As those of Http2StreamEvents.
    void onData(std::string_view bytes);
    void onRequestEnd() noexcept;
    void onClientGone() noexcept { waiters_.wakeAll(); }

private:
    struct State {
        Duration timeout{};
        bool timesEachSilence = false;
        std::optional<Deadline> due; ///< Empty until the first wait.
        bool owesContinue = false;
        bool hasEnded = false;
        bool isDiscarded = false;
    };

    [[nodiscard]] Refusable<> awaitMore(Deadline deadline);

    const Http2StreamLink& link_;
    Http2ResponseWriter& response_;
    State state_;
    // The piece that the handler has must not move while more arrives, so there are two queues.
    ByteQueue arrived_;
    ByteQueue beingRead_;
    WaitQueue waiters_;
};

} // namespace pinwheel::detail
