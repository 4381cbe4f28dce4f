#pragma once

#include "http/ws/frame_context.hpp"
#include "http/ws/frames.hpp"

#include <pinwheel/net/detail/socket/byte_queue.hpp>
#include <pinwheel/net/web_socket.hpp>

#include <boost/beast/websocket/detail/utf8_checker.hpp>

#include <optional>
#include <string>
#include <variant>

namespace pinwheel::detail {

/// Turns a peer's bytes into messages, however they are divided, and holds the peer to RFC 6455. It does no I/O.
///
/// wslay finds the frames. Its event layer would also join them, but it takes all the input that there is, keeps a
/// record for each fragment, and queues pongs without a bound. So the joining is done here, a short step at a time.
class MessageDecoder : NonCopyable {
public:
    struct NeedsInput {};
    /// Some bytes were taken, and there is nothing to do about them.
    struct Progress {};
    struct Ping {
        std::string payload;
    };
    struct Close {
        int code;
        std::string reason;
    };
    /// The decoder must not be called again.
    struct Violation {
        int code;
        std::string_view reason;
    };
    using Event = std::variant<NeedsInput, Progress, WebSocketMessage, Ping, Close, Violation>;

    MessageDecoder(WebSocketRole role, std::size_t maxMessageBytes) noexcept
        : peerMasks_{role == WebSocketRole::Server}, maxMessageBytes_{maxMessageBytes} {}

    /// Where the peer's bytes go.
    [[nodiscard]] ByteQueue& input() noexcept { return input_; }
    /// Decodes up to 4 KiB of one frame. With `NeedsInput`, it gives up the memory that it can.
    [[nodiscard]] Event step();

private:
    [[nodiscard]] static ssize_t giveInput(std::uint8_t* buffer, std::size_t size, int flags, void* context) noexcept;

    [[nodiscard]] Event awaitInput() noexcept;
    [[nodiscard]] std::optional<Violation> beginFrame(const wslay_frame_iocb& frame) noexcept;
    [[nodiscard]] Event takePiece(const wslay_frame_iocb& frame, std::string_view piece, bool endsFrame);
    [[nodiscard]] Event takeData(std::string_view piece, bool endsMessage);
    [[nodiscard]] Event finishControlFrame(std::uint8_t opcode);
    [[nodiscard]] static Event parseClose(std::string_view payload);

    const bool peerMasks_;
    const std::size_t maxMessageBytes_;
    ByteQueue input_;
    std::unique_ptr<FrameContext<MessageDecoder>> context_;
    std::size_t bytesInContext_ = 0;   ///< What wslay has taken from the input, and not yet given back in a frame.
    std::uint64_t frameBytesLeft_ = 0; ///< Zero between frames.
    std::optional<WebSocketMessage> message_; ///< Empty between messages.
    boost::beast::websocket::detail::utf8_checker text_;
    std::string controlPayload_;
};

} // namespace pinwheel::detail
