// WebSocket, from both ends.

#include "loopback.hpp"

#include <pinwheel/net/web_socket.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

Result<void> echoMessages(const HttpRequest& request, HttpResponse& response) {
    const WebSocketOptions options{.maxMessageBytes = 100,
                                   .idleTimeout = 1min,
                                   .writeTimeout = 1min,
                                   .closeTimeout = 1min,
                                   .subprotocols = {"mine"},
                                   .checkOrigin = true,
                                   .allowedOrigins = {"https://example.org"}};
    WebSocket socket = PINWHEEL_TRY(acceptWebSocket(request, response, options));
    for (;;) {
        const WebSocketMessage message = PINWHEEL_TRY(socket.receive(1min));
        if (message.data == "bye") return socket.close(4000, "as asked", 1min);
        PINWHEEL_TRY(socket.send(message, 1min));
    }
}

} // namespace

TEST(WebSockets, EchoAndClose) {
    onTwoShards([] {
        const HttpServer server{anyPort(), HttpRouter{}.get("/", checkedHandler(echoMessages))};
        const WebSocketOptions options{.subprotocols = {"mine"}, .headers = {{"Origin", "https://example.org"}}};
        WebSocket socket;
        socket = connectWebSocket(HttpClient{}, "ws://" + server.localAddress().toString(), 1min, options).value();
        EXPECT_TRUE(socket.subprotocol() == "mine");
        EXPECT_FALSE(socket.isReadable());

        socket.ping("anyone?", 1min).value();
        socket.sendBinary("\xff", 1min).value();
        waitAny({socket}).value();
        const WebSocketMessage expected{.data = "\xff", .isBinary = true};
        EXPECT_TRUE(socket.tryReceive().value() == expected);

        socket.send("bye", 1min).value();
        EXPECT_TRUE(socket.receive().error() == Error::Closed);
        EXPECT_TRUE(socket.closeCode() == 4000 && socket.closeReason() == "as asked");
    });
}
