#include "http/ws/message_decoder.hpp"

#include "http/is_any_of.hpp"

namespace pinwheel::detail {
namespace {

using Violation = MessageDecoder::Violation;

thread_local FrameContext<MessageDecoder>::Spare spareDecodingContext;

constexpr Violation textIsNotUtf8{WSLAY_CODE_INVALID_FRAME_PAYLOAD_DATA, "the text is not UTF-8"};

constexpr Violation protocolError(std::string_view reason) noexcept { return {WSLAY_CODE_PROTOCOL_ERROR, reason}; }

bool isControl(std::uint8_t opcode) noexcept { return opcode >= WSLAY_CONNECTION_CLOSE; }

/// wslay accepts a length only in its shortest form.
std::size_t headerSizeOf(const wslay_frame_iocb& frame) noexcept {
    std::size_t size = 2;
    if (frame.payload_length > longestControlPayload) size += frame.payload_length > UINT16_MAX ? 8 : 2;
    if (frame.mask != 0) size += 4;
    return size;
}

} // namespace

bool isUtf8(std::string_view text) noexcept {
    return boost::beast::websocket::detail::check_utf8(text.data(), text.size());
}

ssize_t MessageDecoder::giveInput(std::uint8_t* buffer, std::size_t size, int /*flags*/, void* context) noexcept {
    MessageDecoder& decoder = FrameContext<MessageDecoder>::ownerOf(context);
    const std::size_t count = decoder.input_.view().copy(reinterpret_cast<char*>(buffer), size);
    decoder.input_.consume(count);
    decoder.bytesInContext_ += count;
    return static_cast<ssize_t>(count);
}

MessageDecoder::Event MessageDecoder::step() {
    if (input_.empty() && bytesInContext_ == 0) return awaitInput();
    if (!context_) context_ = spareDecodingContext.lend(*this, {.recv_callback = giveInput});

    wslay_frame_iocb frame{};
    const ssize_t outcome = wslay_frame_recv(context_->native(), &frame);
    if (outcome == WSLAY_ERR_WANT_READ) return awaitInput();
    if (outcome < 0) return protocolError("a frame is malformed");
    if (frameBytesLeft_ == 0) {
        const std::optional<Violation> violation = beginFrame(frame);
        if (violation) return *violation;
    }

    const std::string_view piece{reinterpret_cast<const char*>(frame.data), frame.data_length};
    bytesInContext_ -= piece.size();
    frameBytesLeft_ -= piece.size();
    const bool endsFrame = frameBytesLeft_ == 0;
    Event event = takePiece(frame, piece, endsFrame);
    if (endsFrame && bytesInContext_ == 0) spareDecodingContext.takeBack(std::move(context_));
    return event;
}

MessageDecoder::Event MessageDecoder::takePiece(const wslay_frame_iocb& frame, std::string_view piece, bool endsFrame) {
    if (!isControl(frame.opcode)) return takeData(piece, endsFrame && frame.fin != 0);
    controlPayload_ += piece;
    if (!endsFrame) return Progress{};
    return finishControlFrame(frame.opcode);
}

MessageDecoder::Event MessageDecoder::awaitInput() noexcept {
    input_.releaseIfEmpty();
    return NeedsInput{};
}

std::optional<Violation> MessageDecoder::beginFrame(const wslay_frame_iocb& frame) noexcept {
    bytesInContext_ -= headerSizeOf(frame);
    frameBytesLeft_ = frame.payload_length;
    if (frame.rsv != 0) return protocolError("a reserved bit is set, and there is no extension");
    if ((frame.mask != 0) != peerMasks_) return protocolError("a client must mask its frames, and a server must not");

    const int opcode = frame.opcode;
    if (isAnyOf<int>(opcode, {WSLAY_CONNECTION_CLOSE, WSLAY_PING, WSLAY_PONG})) return std::nullopt;
    if (opcode == WSLAY_CONTINUATION_FRAME) {
        if (!message_) return protocolError("a fragment continues no message");
    } else if (opcode == WSLAY_TEXT_FRAME || opcode == WSLAY_BINARY_FRAME) {
        if (message_) return protocolError("a message begins inside another");
        message_ = WebSocketMessage{.isBinary = opcode == WSLAY_BINARY_FRAME};
    } else {
        return protocolError("an opcode is unknown");
    }
    if (frame.payload_length > maxMessageBytes_ - message_->data.size())
        return Violation{WSLAY_CODE_MESSAGE_TOO_BIG, "the message is too large"};
    return std::nullopt;
}

MessageDecoder::Event MessageDecoder::takeData(std::string_view piece, bool endsMessage) {
    const bool isText = !message_->isBinary;
    if (isText && !text_.write(reinterpret_cast<const std::uint8_t*>(piece.data()), piece.size())) return textIsNotUtf8;
    message_->data += piece;
    if (!endsMessage) return Progress{};
    if (isText && !text_.finish()) return textIsNotUtf8;
    return *std::exchange(message_, std::nullopt);
}

MessageDecoder::Event MessageDecoder::finishControlFrame(std::uint8_t opcode) {
    std::string payload = std::exchange(controlPayload_, {});
    if (opcode == WSLAY_PING) return Ping{std::move(payload)};
    if (opcode == WSLAY_CONNECTION_CLOSE) return parseClose(payload);
    return Progress{};
}

MessageDecoder::Event MessageDecoder::parseClose(std::string_view payload) {
    if (payload.empty()) return Close{WSLAY_CODE_NO_STATUS_RCVD, ""};
    if (payload.size() == 1) return protocolError("a close has half a code");
    const int code = static_cast<unsigned char>(payload[0]) * 256 + static_cast<unsigned char>(payload[1]);
    if (!isSendableCloseCode(code)) return protocolError("a close has a reserved code");
    const std::string_view reason = payload.substr(2);
    if (!isUtf8(reason)) return textIsNotUtf8;
    return Close{code, std::string{reason}};
}

} // namespace pinwheel::detail
