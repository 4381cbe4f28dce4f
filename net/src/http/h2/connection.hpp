#pragma once

#include "http/h2/streams.hpp"

#include <memory>
#include <optional>

namespace pinwheel::detail {

/// Moves the bytes of one HTTP/2 connection, and keeps its time limits.
///
/// One fiber both reads and writes, and waits for neither alone, so a client that is slow to read is still heard: its
/// resets and its updates of windows get through. Handlers only give the session commands. The first wakes this fiber,
/// which runs after the other handlers that are ready, and so their responses share one write.
class Http2Connection : NonCopyable {
public:
    Http2Connection(HttpService& service, Transport transport, std::unique_ptr<Http2Session> session, IdleState idle);

    /// Takes input that was read before this object had the transport. Never waits.
    void receive(std::string_view bytes) noexcept { session_->receive(bytes, streams_); }
    /// Returns when the connection and its handlers have ended, or when it has parked. Waits.
    [[nodiscard]] Parking run();

    /// Whether a round of `transfer` could do anything, be it to read or to write. It answers as a source does, under
    /// the name that `waitAny` asks for.
    [[nodiscard]] bool isReadable();

private:
    // None of these waits.
    void transfer();
    [[nodiscard]] bool takesInput() const noexcept { return !inputHasEnded_ && session_->takesInput(); }
    void readSome();
    void writeSome();
    void beginDrain() noexcept;
    [[nodiscard]] bool hasEnded() const noexcept;
    [[nodiscard]] bool isIdle() const noexcept;
    [[nodiscard]] Deadline updateDeadlines() noexcept;
    /// A request that has begun to arrive has its own time.
    [[nodiscard]] std::optional<Deadline> requestDue() const noexcept { return headDue_ ? headDue_ : idle_.until; }

    /// Gives the connection's record, if it has parked. Waits.
    [[nodiscard]] Parking awaitInput();
    /// Waits.
    void awaitWork();
    /// Waits.
    void close();

    const HttpOptions& options_;
    Transport transport_;
    const ServerLink& link_ = transport_.server();
    std::unique_ptr<Http2Session> session_;
    ByteQueue output_;
    IdleState idle_;
    bool inputHasEnded_ = false;
    bool isLost_ = false; ///< Nothing more can be delivered.
    bool hasSeenDrain_ = false;
    bool mayAskToMove_ = false;

    // Each is empty while it does not apply.
    std::optional<Deadline> writeDue_;
    std::optional<Deadline> headDue_;
    std::optional<Deadline> goAwayDue_;
    Http2StreamId timedHead_ = 0; ///< The stream that `headDue_` is for, or zero for the preface.

    Http2Streams streams_; ///< Last, so that handlers end before what they use.
};

} // namespace pinwheel::detail
