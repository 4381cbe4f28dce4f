#pragma once

#include "http/upgraded_stream.hpp"
#include "http/ws/frames.hpp"

#include <pinwheel/core/semaphore.hpp>

#include <string>

namespace pinwheel::detail {

/// The sending half of a WebSocket. Many fibers may send, and the receiver must answer pings without ever waiting, but
/// no frame may get inside another.
///
/// The invariant: while a sender has the turn, nothing else touches the output, and it keeps the turn from a frame's
/// first byte to its last. The receiver's control frames wait beside the output, until the turn is free or the next
/// sender takes them along.
class FrameWriter : NonCopyable {
public:
    FrameWriter(UpgradedStream& stream, WebSocketRole role, Duration timeout) noexcept
        : stream_{stream}, masks_{role == WebSocketRole::Client}, timeout_{timeout} {}

    /// Sends one frame. Waits.
    [[nodiscard]] Result<void> send(wslay_opcode opcode, std::string_view payload, Deadline deadline);
    /// Does nothing after a close. Never waits.
    void queueControl(wslay_opcode opcode, std::string_view payload);
    /// Sends what is queued, as far as that needs no wait. It answers as a source does, with true if nothing is left.
    bool tryFlush();
    /// Waits.
    [[nodiscard]] Result<void> flush(Deadline deadline);

    /// Whether so many control frames are queued that the receiver should take no more pings.
    [[nodiscard]] bool isBackedUp() const noexcept { return control_.size() > 4096; }
    [[nodiscard]] bool isSending() const noexcept { return turn_.available() == 0; }
    /// Whether a send has given up in such a way that the connection must end.
    [[nodiscard]] bool hasAbandonedFrame() const noexcept { return hasAbandonedFrame_; }

private:
    [[nodiscard]] Result<void> sendInTurn(wslay_opcode opcode, std::string_view payload, Deadline deadline);
    [[nodiscard]] Result<void> writeOutput(Deadline deadline);
    // Each gives true if nothing is left, be it written or dropped after an error.
    [[nodiscard]] bool tryWriteOutput();
    [[nodiscard]] bool tryWriteOutputAndControl();
    void takeControlFrames();

    UpgradedStream& stream_;
    const bool masks_;
    const Duration timeout_;
    Semaphore turn_{1};
    ByteQueue output_;
    std::string control_;
    std::error_code error_; ///< The connection's. From then on, all output is dropped.
    bool hasQueuedClose_ = false;
    bool hasAbandonedFrame_ = false;
};

} // namespace pinwheel::detail
