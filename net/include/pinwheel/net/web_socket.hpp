#pragma once

/// @file
/// WebSocket (RFC 6455), for servers and clients. `<pinwheel/net.hpp>` leaves this header out, since a program may have
/// these names already.

#include <pinwheel/net/any_stream.hpp>
#include <pinwheel/net/http_client.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel {

namespace detail {
class WebSocketSession;
}

/// One whole message, with its fragments joined. A plain value.
struct WebSocketMessage {
    std::string data;      ///< Valid UTF-8, unless the message is binary.
    bool isBinary = false; ///< If not, it is text.

    /// Whether both the bytes and the kind are the same.
    [[nodiscard]] bool operator==(const WebSocketMessage&) const = default;
};

/// The limits of a WebSocket, and the terms of its handshake. A plain value. `Duration::max()` turns a timeout off.
struct WebSocketOptions {
    /// The size of a message that is received. A larger one closes the socket with 1009.
    std::size_t maxMessageBytes = std::size_t{1024} * 1024;
    /// How long the peer may be silent while this side receives. It is pinged half way, so only a dead one times out.
    Duration idleTimeout = std::chrono::seconds{60};
    /// How long the peer may take nothing of a message, before the send fails and the connection ends.
    Duration writeTimeout = std::chrono::seconds{30};
    /// How long the peer has to answer this side's close, once that has reached it.
    Duration closeTimeout = std::chrono::seconds{2};
    /// Those that this side speaks, the best first. A server takes the first that its client offers, or else none.
    std::vector<std::string> subprotocols = {};
    /// For a server: a browser gets 403, unless its page comes from the host that it asks for, or from one of
    /// `allowedOrigins`. Turn it on wherever cookies or the client's address grant access.
    bool checkOrigin = false;
    /// For a server: other sites whose pages may connect, such as "https://example.org". Any turns `checkOrigin` on.
    std::vector<std::string> allowedOrigins = {};
    /// For a client: more headers for the request, such as `Authorization`. Only the handshake uses their views.
    std::vector<HttpField> headers = {};
};

/// A connection that carries whole messages both ways. It is a source, for `waitAny` and tasks.
///
///     for (;;) {
///         const WebSocketMessage message = PINWHEEL_TRY(socket.receive());
///         PINWHEEL_TRY(socket.send(message));
///     }
///
/// One fiber may receive while any others send. Pings, the peer's close and
/// its silence are attended to while receiving, so even a side that only sends should have a fiber that receives. When
/// the socket's server drains, it closes with 1001. Unless a call says otherwise it never waits. Its reactor's thread
/// only.
class WebSocket {
public:
    /// A closed socket, as after a move.
    WebSocket() = default;
    /// @cond
    explicit WebSocket(std::shared_ptr<detail::WebSocketSession> session) noexcept : session_{std::move(session)} {}
    /// @endcond
    /// Takes over the other's connection.
    WebSocket(WebSocket&&) noexcept = default;
    /// Closes this socket first, as the destructor does.
    WebSocket& operator=(WebSocket&& other) noexcept;
    /// Closes with 1000, with 1001 in a drain, or with 1011 during an exception. The rest goes on in the background.
    ~WebSocket();

    /// Gives the next message. After the deadline's `timed_out` it may be called again. Waits.
    ///
    /// Any other error is final, and `closeCode` then tells more. It is `Error::Closed` after a clean close,
    /// `std::errc::bad_message` if the peer has broken the protocol, `message_size` past `maxMessageBytes`,
    /// `connection_aborted` after one of the options' timeouts or a send that was given up, and `Error::EndOfStream` or
    /// the connection's own error if the peer has gone.
    [[nodiscard]] Result<WebSocketMessage> receive(Deadline deadline = {});
    /// As `receive`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<WebSocketMessage>> tryReceive();
    /// Whether `receive` would not wait. To find out, it reads what has arrived.
    [[nodiscard]] bool isReadable() const;

    /// Sends a text message, after those of fibers that called earlier. Waits, and may yield after the send.
    ///
    /// Gives `std::errc::illegal_byte_sequence` unless the text is UTF-8, and `Error::Closed` once either side has
    /// begun to close. No message arrives in part: a timeout or a cancellation after its turn has come ends the
    /// connection.
    Result<void> send(std::string_view text, Deadline deadline = {});
    /// As `send`, for any bytes.
    Result<void> sendBinary(std::string_view bytes, Deadline deadline = {});
    /// As `send` or `sendBinary`, whichever the message is.
    template <std::same_as<WebSocketMessage> Message>
    Result<void> send(const Message& message, Deadline deadline = {}) {
        return message.isBinary ? sendBinary(message.data, deadline) : send(message.data, deadline);
    }
    /// Sends a ping, whose pong counts only as a sign of life. Gives `std::errc::message_size` past 125 bytes. Waits.
    Result<void> ping(std::string_view payload = "", Deadline deadline = {});

    /// Closes, and succeeds once the peer has too. Messages that have not been received are dropped. Waits.
    ///
    /// Throws `std::invalid_argument` unless the code is 1000 to 1003, 1007 to 1014 or 3000 to 4999, and the reason is
    /// UTF-8 of at most 123 bytes.
    Result<void> close(int code = 1000, std::string_view reason = "", Deadline deadline = {});
    /// Zero until the connection has ended. Then the code of the peer's close, which is 1005 if it had none; or 1002,
    /// 1007 or 1009 if this side has refused what the peer sent; or 1006 if there was no close.
    [[nodiscard]] int closeCode() const noexcept;
    /// The text that came with `closeCode`, if any. The view lasts as long as the socket.
    [[nodiscard]] std::string_view closeReason() const noexcept;
    /// What the handshake agreed on. Empty for none. The view lasts as long as the socket.
    [[nodiscard]] std::string_view subprotocol() const noexcept;

private:
    std::shared_ptr<detail::WebSocketSession> session_;
};

/// Answers a WebSocket's handshake, with the headers that the response has so far. The handler keeps the socket for as
/// long as it likes, and a drain waits for the handler. Waits; the handler's shard only.
///
/// A request that is no such handshake gives `std::errc::protocol_not_supported`, and one from a page that may not
/// connect gives `permission_denied`. The answer is then 426, 400 or 403, unless the handler gives another. Throws
/// `std::invalid_argument` if an option is out of range.
///
///     WebSocket socket = PINWHEEL_TRY(acceptWebSocket(request, response, {.checkOrigin = true}));
[[nodiscard]] Result<WebSocket> acceptWebSocket(const HttpRequest& request, HttpResponse& response,
                                                const WebSocketOptions& options = {});

/// Opens a WebSocket to a `ws://` or `wss://` URL, with the client's TLS and timeouts. The deadline ends with the
/// handshake. Waits; fibers only.
///
/// It fails as `HttpClient::send` does. A server that refuses gives `HttpError::UpgradeRefused`, whose `value()` is
/// the status. Throws `std::invalid_argument` if an option is out of range.
///
///     WebSocket socket = PINWHEEL_TRY(connectWebSocket(client, "wss://example.org/chat", 2s));
[[nodiscard]] Result<WebSocket> connectWebSocket(const HttpClient& client, std::string_view url, Deadline deadline = {},
                                                 const WebSocketOptions& options = {});

} // namespace pinwheel
