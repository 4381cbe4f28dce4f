#include "http/ws/session.hpp"

#include <pinwheel/core/wait_any.hpp>

namespace pinwheel::detail {
namespace {

/// Not `timed_out`, which is for the deadline of a call, and invites another.
constexpr std::errc peerIsTooSlow = std::errc::connection_aborted;

std::string closePayloadOf(int code, std::string_view reason) {
    if (code == WSLAY_CODE_NO_STATUS_RCVD) return "";
    return std::string{static_cast<char>(code / 256), static_cast<char>(code % 256)}.append(reason);
}

} // namespace

WebSocketSession::WebSocketSession(UpgradedStream stream, WebSocketRole role, const WebSocketOptions& options,
                                   std::string subprotocol)
    : role_{role}, stream_{std::move(stream)}, decoder_{role, options.maxMessageBytes},
      writer_{stream_, role, options.writeTimeout}, silence_{options.idleTimeout, now()},
      closeTimeout_{options.closeTimeout}, subprotocol_{std::move(subprotocol)} {
    threadChecker_.check("a WebSocket");
}

// ---- Receiving

bool WebSocketSession::isReadable() {
    threadChecker_.check("a WebSocket");
    try {
        if (!hasResult()) advance();
    } catch (const std::bad_alloc&) { // a part of a message may be lost
        drop(std::make_error_code(std::errc::not_enough_memory));
    }
    if (!hasResult()) {
        noteWouldBlock(readiness().waiters(input));
        return false;
    }
    noteReady();
    return true;
}

Result<WebSocketMessage> WebSocketSession::take() {
    if (!received_) return failure(end_);
    return *std::exchange(received_, std::nullopt);
}

void WebSocketSession::advance() {
    if (!isClosing() && stream_.transport().server().pollDrain()) beginClose(WSLAY_CODE_GOING_AWAY, "");
    if (isClosing() && hasPassed(closing_->due()))
        closing_->judge(bytesAheadOfClose(), stream_.transport().mostBytesUnread());

    // Input need not ever make a message, so after a while the rest is put off until the reactor's next turn.
    constexpr int mostSteps = 64;
    bool canGoOn = true;
    for (int steps = 0; steps < mostSteps && canGoOn && !hasResult(); ++steps) canGoOn = step();
    if (hasEnded()) return;

    if (!received_ && canGoOn) {
        armTimer(*this, now(), "a WebSocket");
    } else if (!received_ && isClosing()) {
        watchClose();
    } else if (!received_ && !armed()) {
        watchSilence();
    }
    writer_.tryFlush();
}

bool WebSocketSession::step() {
    if (writer_.isBackedUp()) {
        writer_.tryFlush();
        return !writer_.isBackedUp();
    }

    MessageDecoder::Event event = decoder_.step();
    if (std::holds_alternative<MessageDecoder::NeedsInput>(event)) return tryFill();
    if (auto* message = std::get_if<WebSocketMessage>(&event)) {
        if (!dropsMessages_) received_ = std::move(*message);
    } else if (const auto* ping = std::get_if<MessageDecoder::Ping>(&event)) {
        writer_.queueControl(WSLAY_PONG, ping->payload);
    } else if (auto* close = std::get_if<MessageDecoder::Close>(&event)) {
        acceptClose(std::move(*close));
    } else if (const auto* violation = std::get_if<MessageDecoder::Violation>(&event)) {
        refuse(*violation);
    }
    return true;
}

bool WebSocketSession::tryFill() {
    if (isClosing() && !closing_->allowsAnotherRead()) return false;
    ByteQueue& queue = decoder_.input();
    const Result<std::optional<std::size_t>> count = stream_.tryRead(queue.room(ByteQueue::blockSize));
    if (count && count->value_or(0) != 0) {
        queue.commit(**count);
        silence_.noteSignOfLife(now());
        if (isClosing()) closing_->noteRead(**count);
        return true;
    }
    queue.releaseIfEmpty();
    if (!count) {
        drop(count.error() == std::errc::timed_out ? std::make_error_code(peerIsTooSlow) : count.error());
    } else if (*count) {
        writer_.tryFlush(); // a peer that has only half-closed still gets its pongs
        drop(Error::EndOfStream);
    }
    return false;
}

/// Input does not move the timer, which is set anew only when it has fired.
void WebSocketSession::watchSilence() {
    // A ping would wait behind a long send, which has a timeout of its own.
    if (writer_.isSending()) silence_.noteSignOfLife(now());
    const SilenceWatch::Verdict verdict = silence_.judge(now());
    if (verdict == SilenceWatch::Verdict::Dead) {
        drop(std::make_error_code(peerIsTooSlow));
        return;
    }
    if (verdict == SilenceWatch::Verdict::Ping) writer_.queueControl(WSLAY_PING, "");
    armTimer(*this, silence_.nextCheck(), "a WebSocket");
}

void WebSocketSession::watchClose() noexcept {
    if (closing_->timeIsUp()) {
        drop(std::make_error_code(peerIsTooSlow));
    } else {
        armTimer(*this, closing_->due(), "a WebSocket");
    }
}

/// The kernel may have input that epoll has yet to report, and that must count before any timeout does.
void WebSocketSession::expire() noexcept { readiness().askKernelAgain(input); }

// ---- Sending

Result<void> WebSocketSession::send(wslay_opcode opcode, std::string_view payload, Deadline deadline) {
    threadChecker_.check("a WebSocket");
    if (!hasEnded() && !isClosing() && stream_.draining()) {
        beginClose(WSLAY_CODE_GOING_AWAY, "");
        writer_.tryFlush();
    }
    if (hasEnded() || isClosing()) return failure(Error::Closed);

    struct CheckOnExit {
        WebSocketSession& session;
        ~CheckOnExit() { session.dropIfFrameWasAbandoned(); }
    };
    const CheckOnExit checkOnExit{*this};
    const Result<void> sent = writer_.send(opcode, payload, deadline);
    if (!sent && sent.error() == std::errc::timed_out && !hasPassed(deadline)) return failure(peerIsTooSlow);
    return sent;
}

void WebSocketSession::dropIfFrameWasAbandoned() noexcept {
    if (writer_.hasAbandonedFrame()) drop(std::make_error_code(peerIsTooSlow));
}

// ---- Closing

Result<void> WebSocketSession::close(int code, std::string_view reason, Deadline deadline) {
    threadChecker_.check("a WebSocket");
    dropsMessages_ = true;
    received_.reset();
    if (!hasEnded()) beginClose(code, reason);
    PINWHEEL_TRY(waitAny({*this}, deadline));
    if (end_ != Error::Closed) return failure(end_);
    return {};
}

void WebSocketSession::abandon() noexcept {
    if (!hasReactor() || hasEnded()) return;
    threadChecker_.check("a WebSocket");
    int code = WSLAY_CODE_NORMAL_CLOSURE;
    if (std::uncaught_exceptions() > exceptionsAtStart_) code = WSLAY_CODE_INTERNAL_SERVER_ERROR;
    if (stream_.draining()) code = WSLAY_CODE_GOING_AWAY;

    const WaitSet::Pause pause; // a task must not sleep on a socket that is going
    try {
        beginClose(code, "");
        writer_.tryFlush();
        dropsMessages_ = true;
        received_.reset();
        closeInBackground();
    } catch (const std::bad_alloc&) {
        drop(Error::Closed);
    }
}

void WebSocketSession::beginClose(int code, std::string_view reason) {
    if (isClosing()) return;
    writer_.queueControl(WSLAY_CONNECTION_CLOSE, closePayloadOf(code, reason));
    closing_.emplace(closeTimeout_, bytesAheadOfClose());
    armTimer(*this, closing_->due(), "a WebSocket");
}

std::size_t WebSocketSession::bytesAheadOfClose() const noexcept {
    return writer_.isSending() ? CloseWatch::behindSend : unsentBytesOf(stream_.transport().fd());
}

void WebSocketSession::acceptClose(MessageDecoder::Close close) {
    beginClose(close.code, "");
    const bool isAnswered = writer_.tryFlush();
    closeReason_ = std::move(close.reason);
    noteEnd(Error::Closed, close.code);
    if (isAnswered && role_ == WebSocketRole::Server) {
        stream_.close(); // the peer sends nothing after its close, so this causes no reset
    } else {
        closeInBackground();
    }
}

void WebSocketSession::refuse(MessageDecoder::Violation violation) {
    beginClose(violation.code, violation.reason);
    writer_.tryFlush();
    closeReason_ = violation.reason;
    const bool isTooLarge = violation.code == WSLAY_CODE_MESSAGE_TOO_BIG;
    noteEnd(std::make_error_code(isTooLarge ? std::errc::message_size : std::errc::bad_message), violation.code);
    closeInBackground();
}

void WebSocketSession::drop(std::error_code error) noexcept {
    if (!hasEnded()) noteEnd(error, WSLAY_CODE_ABNORMAL_CLOSURE);
    stream_.close();
}

void WebSocketSession::noteEnd(std::error_code error, int code) noexcept {
    end_ = error;
    closeCode_ = code;
    disarm();
    readiness().waiters(input).wakeAll(); // one fiber may be in `close` while another receives
}

void WebSocketSession::closeInBackground() noexcept {
    static constexpr Label label{WorkKind::Fiber, "closing WebSocket"};
    try {
        startFiber([self = shared_from_this()] { self->linger(); }, {.label = &label, .activity = label.activity()});
        stream_.transport().isClosing = true;
    } catch (const std::exception&) { // the peer may then miss the close code
        stream_.close();
    }
}

void WebSocketSession::linger() {
    if (!hasEnded()) {
        (void)waitAny({*this}); // until the peer's close, or the timeout for that
        return;
    }
    const Deadline deadline = closeTimeout_;
    const Result<void> flushed = writer_.flush(deadline);
    if (!flushed) {
        stream_.close();
        return;
    }
    // The side that closes TCP first must keep its port for a while, which is the server's part (section 7.1.1).
    if (role_ == WebSocketRole::Client && end_ == Error::Closed) (void)waitAny({stream_}, deadline);
    // The peer may still be sending, so a plain close would reset the connection, which could destroy the close frame.
    closeGracefully(stream_, deadline);
}

} // namespace pinwheel::detail
