#pragma once

#include "http/ws/close_watch.hpp"
#include "http/ws/frame_writer.hpp"
#include "http/ws/message_decoder.hpp"
#include "http/ws/silence_watch.hpp"

#include <exception>
#include <memory>
#include <optional>

namespace pinwheel::detail {

/// The inside of a WebSocket, from its handshake to the close of its connection.
///
/// A socket is a source, so all that receiving involves is done in `isReadable`, which never waits: reading, answering
/// pings and closes, and watching for a drain and for silence. Whatever may change its answer wakes those that wait for
/// the connection's input, so the timer needs no queue of its own.
class WebSocketSession final : public std::enable_shared_from_this<WebSocketSession>, TimerNode {
public:
    WebSocketSession(UpgradedStream stream, WebSocketRole role, const WebSocketOptions& options,
                     std::string subprotocol);

    /// It answers as a source does.
    [[nodiscard]] bool isReadable();
    /// It must be readable.
    [[nodiscard]] Result<WebSocketMessage> take();
    /// Waits.
    [[nodiscard]] Result<void> send(wslay_opcode opcode, std::string_view payload, Deadline deadline);
    /// As `WebSocket::close`, whose arguments have been checked. Waits.
    [[nodiscard]] Result<void> close(int code, std::string_view reason, Deadline deadline);
    /// The WebSocket is being destroyed. Never waits.
    void abandon() noexcept;

    [[nodiscard]] int closeCode() const noexcept { return closeCode_; }
    [[nodiscard]] std::string_view closeReason() const noexcept { return closeReason_; }
    [[nodiscard]] std::string_view subprotocol() const noexcept { return subprotocol_; }

private:
    [[nodiscard]] bool hasResult() const noexcept { return received_ || hasEnded(); }
    [[nodiscard]] bool hasEnded() const noexcept { return closeCode_ != 0; }
    [[nodiscard]] bool isClosing() const noexcept { return closing_.has_value(); }
    [[nodiscard]] SocketReadiness& readiness() const noexcept { return stream_.transport().readiness(); }

    // Receiving. None of these waits.
    void advance();
    /// False if it would block.
    [[nodiscard]] bool step();
    [[nodiscard]] bool tryFill();
    void watchSilence();
    void watchClose() noexcept;
    void expire() noexcept override;

    // Closing. Only `linger` waits.
    void beginClose(int code, std::string_view reason);
    [[nodiscard]] std::size_t bytesAheadOfClose() const noexcept;
    void acceptClose(MessageDecoder::Close close);
    void refuse(MessageDecoder::Violation violation);
    /// Ends at once, with no close frame.
    void drop(std::error_code error) noexcept;
    void dropIfFrameWasAbandoned() noexcept;
    void noteEnd(std::error_code error, int code) noexcept;
    void closeInBackground() noexcept;
    void linger();

    const WebSocketRole role_;
    UpgradedStream stream_;
    MessageDecoder decoder_;
    FrameWriter writer_;
    SilenceWatch silence_;
    const Duration closeTimeout_;
    const std::string subprotocol_;
    const int exceptionsAtStart_ = std::uncaught_exceptions();

    std::optional<WebSocketMessage> received_;
    bool dropsMessages_ = false;
    std::optional<CloseWatch> closing_; ///< Set once this side's close is queued.
    std::error_code end_;               ///< What receiving gives for good, once there is a close code.
    int closeCode_ = 0;
    std::string closeReason_;
    ThreadChecker threadChecker_;
};

} // namespace pinwheel::detail
