#pragma once

#include "http_replies.hpp"

#include <pinwheel/net/web_socket.hpp>

namespace pinwheel::test {

/// The first byte of a frame.
namespace frames {
inline constexpr std::uint8_t last = 0x80;
inline constexpr std::uint8_t continuation = 0;
inline constexpr std::uint8_t text = 1;
inline constexpr std::uint8_t binary = 2;
inline constexpr std::uint8_t close = last | 8;
inline constexpr std::uint8_t ping = last | 9;
inline constexpr std::uint8_t pong = last | 10;
} // namespace frames

/// As a server sends it. The payload is shorter than 64 KiB.
[[nodiscard]] inline std::string frameOf(unsigned first, std::string_view payload) {
    const auto byte = [](std::size_t value) { return static_cast<char>(value); };
    std::string frame{byte(first), byte(std::min<std::size_t>(payload.size(), 126))};
    if (payload.size() > 125) frame += {byte(payload.size() / 256), byte(payload.size())};
    return frame.append(payload);
}

/// As a client sends it.
[[nodiscard]] inline std::string maskedFrameOf(unsigned first, std::string payload) {
    const std::string mask = "\x12\x34\x56\x78";
    for (std::size_t i = 0; i < payload.size(); ++i) payload[i] = static_cast<char>(payload[i] ^ mask[i % 4]);
    std::string frame = frameOf(first, payload);
    frame[1] = static_cast<char>(frame[1] | '\x80');
    return frame.insert(frame.size() - payload.size(), mask);
}

[[nodiscard]] inline std::string bytesOfCode(int code) {
    return {static_cast<char>(code / 256), static_cast<char>(code % 256)};
}

/// Serves `/ws` with `socketOptions`, and gives each socket to `onSocket`, which echoes unless a test sets it.
struct WebSockets : Http {
    WebSockets() {
        shards = 1;
        routes.any("/ws", checkedHandler([this](Request request, HttpResponse& response) -> Result<void> {
                       WebSocket socket = PINWHEEL_TRY(acceptWebSocket(request, response, socketOptions));
                       const Result<void> result = onSocket(socket);
                       ending = Ending{errorOf(result), socket.closeCode(), std::string{socket.closeReason()}};
                       return result;
                   }));
    }

    static Result<void> echoMessages(WebSocket& socket) {
        for (;;) PINWHEEL_TRY(socket.send(PINWHEEL_TRY(socket.receive())));
    }

    /// With RFC 6455's own example of a key.
    [[nodiscard]] static std::string handshakeWith(const std::string& headers = "") {
        return "GET /ws HTTP/1.1\r\nHost: Example.org\r\nUpgrade: WebSocket\r\nConnection: Upgrade\r\n"
               "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n" +
               headers + "\r\n";
    }
    /// A connection whose handshake has been answered.
    [[nodiscard]] TcpStream openRaw(const std::string& firstBytes = "") const {
        TcpStream raw = send(handshakeWith() + firstBytes);
        std::string head;
        while (!head.ends_with("\r\n\r\n")) head += readUpTo(raw, 1).at(0);
        EXPECT_THAT(head, StartsWith("HTTP/1.1 101"));
        return raw;
    }
    [[nodiscard]] Result<WebSocket> connect(const WebSocketOptions& options = {}) const {
        return connectWebSocket(HttpClient{}, " WS://" + server->localAddress().toString() + "/ws", {}, options);
    }

    /// How the latest handler has ended.
    struct Ending {
        std::error_code error;
        int code;
        std::string reason;
    };
    Ending awaitEnding() {
        waitUntil([&] { return ending.has_value(); });
        return *std::exchange(ending, std::nullopt);
    }

    WebSocketOptions socketOptions;
    std::function<Result<void>(WebSocket&)> onSocket = echoMessages;
    std::optional<Ending> ending;
};

} // namespace pinwheel::test
