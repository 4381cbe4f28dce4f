#include <pinwheel/net/web_socket.hpp>

#include "http/ws/session.hpp"

#include <pinwheel/core/wait_any.hpp>

#include <fmt/format.h>

#include <stdexcept>

namespace pinwheel {
namespace {

/// While a call waits, another fiber may move the WebSocket, assign to it or destroy it.
std::shared_ptr<detail::WebSocketSession> keptAlive(const std::shared_ptr<detail::WebSocketSession>& owner) noexcept {
    return owner;
}

Result<void> sendFrame(const std::shared_ptr<detail::WebSocketSession>& owner, wslay_opcode opcode,
                       std::string_view payload, Deadline deadline) {
    const detail::MaybeYieldAfter fairness{"WebSocket::send", detail::Cost::SystemCall};
    if (!owner) return failure(Error::Closed);
    return keptAlive(owner)->send(opcode, payload, deadline);
}

} // namespace

WebSocket& WebSocket::operator=(WebSocket&& other) noexcept {
    if (this == &other) return *this;
    if (session_) session_->abandon();
    session_ = std::move(other.session_);
    return *this;
}

WebSocket::~WebSocket() {
    if (session_) session_->abandon();
}

Result<WebSocketMessage> WebSocket::receive(Deadline deadline) {
    if (!session_) return failure(Error::Closed);
    const auto session = keptAlive(session_);
    PINWHEEL_TRY(waitAny({*session}, deadline));
    return session->take();
}

Result<std::optional<WebSocketMessage>> WebSocket::tryReceive() {
    if (!isReadable()) return std::nullopt;
    if (!session_) return failure(Error::Closed);
    return PINWHEEL_TRY(session_->take());
}

bool WebSocket::isReadable() const {
    if (session_) return session_->isReadable();
    detail::noteReady();
    return true;
}

Result<void> WebSocket::send(std::string_view text, Deadline deadline) {
    if (!detail::isUtf8(text)) return failure(std::errc::illegal_byte_sequence);
    return sendFrame(session_, WSLAY_TEXT_FRAME, text, deadline);
}

Result<void> WebSocket::sendBinary(std::string_view bytes, Deadline deadline) {
    return sendFrame(session_, WSLAY_BINARY_FRAME, bytes, deadline);
}

Result<void> WebSocket::ping(std::string_view payload, Deadline deadline) {
    if (payload.size() > detail::longestControlPayload) return failure(std::errc::message_size);
    return sendFrame(session_, WSLAY_PING, payload, deadline);
}

Result<void> WebSocket::close(int code, std::string_view reason, Deadline deadline) {
    if (!detail::isSendableCloseCode(code)) {
        throw std::invalid_argument{
            fmt::format("{} is no WebSocket close code; give 1000 to 1003, 1007 to 1014, or 3000 to 4999", code)};
    }
    if (reason.size() > detail::longestControlPayload - 2 || !detail::isUtf8(reason))
        throw std::invalid_argument{"the reason of a WebSocket's close must be UTF-8, of at most 123 bytes"};
    if (!session_) return failure(Error::Closed);
    return keptAlive(session_)->close(code, reason, deadline);
}

int WebSocket::closeCode() const noexcept { return session_ ? session_->closeCode() : WSLAY_CODE_ABNORMAL_CLOSURE; }

std::string_view WebSocket::closeReason() const noexcept { return session_ ? session_->closeReason() : ""; }

std::string_view WebSocket::subprotocol() const noexcept { return session_ ? session_->subprotocol() : ""; }

} // namespace pinwheel
