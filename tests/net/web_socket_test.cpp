// A WebSocket as its user sees it: several fibers, timeouts, and each way to close.

#include "web_socket_fixture.hpp"

#include <support/certificates.hpp>

namespace pinwheel::test {
namespace {

TEST_F(WebSockets, MessagesOfEachSizeAndKindGoBothWaysAndACloseIsAnswered) {
    socketOptions = {.maxMessageBytes = 3'000'000, .subprotocols = {"chat"}};
    const auto visit = [&](WebSocket socket) {
        EXPECT_EQ(socket.subprotocol(), "chat");
        for (const std::size_t size : {0UL, 125UL, 126UL, 4096UL, 65535UL, 65536UL, 3'000'000UL}) {
            for (const WebSocketMessage& message :
                 {WebSocketMessage{std::string(size, 't')}, WebSocketMessage{patterned(size), true}}) {
                EXPECT_TRUE(socket.ping("p") && socket.send(message));
                EXPECT_TRUE(socket.receive() == message) << size;
            }
        }
        EXPECT_EQ(errorOf(socket.receive(1ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(socket.send("\xff")), std::errc::illegal_byte_sequence);
        EXPECT_EQ(errorOf(socket.ping(std::string(126, 'p'))), std::errc::message_size);
        EXPECT_THROW((void)socket.close(1006), std::invalid_argument);
        EXPECT_THROW((void)socket.close(1000, std::string(124, 'r')), std::invalid_argument);
        EXPECT_EQ(socket.closeCode(), 0);

        EXPECT_TRUE(socket.send("its echo is dropped") && socket.close(4000, "done") && socket.close());
        EXPECT_EQ(socket.closeCode(), 4000);
        EXPECT_EQ(errorOf(socket.receive()), Error::Closed);
        EXPECT_EQ(errorOf(socket.send("late")), Error::Closed);
        EXPECT_EQ(awaitEnding().reason, "done");
    };
    const WebSocketOptions options{.maxMessageBytes = 3'000'000, .subprotocols = {"other", "chat"}};
    serve([&] { visit(connect(options).value()); });
#ifdef PINWHEEL_TLS
    const Certificate certificate;
    const TlsContext trusting = TlsContext::client({.caFile = certificate.file()});
    serve(
        [&] {
            const HttpClient client{{.tls = trusting, .connectTo = server->localAddress()}};
            visit(connectWebSocket(client, "wss://localhost/ws", {}, options).value());
        },
        {.tls = TlsContext::server(certificate.file(), certificate.keyFile())});
#endif
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(WebSockets, OneFiberReceivesWhileOthersSendAndNoPongGetsInsideAFrame) {
    constexpr int rounds = 8;
    const auto messageOfSender = [](char letter) { return std::string(600'000, letter); };
    const auto talkAndListen = [&](WebSocket& socket) -> Result<void> {
        Scope senders;
        for (const char letter : {'a', 'b'}) {
            senders.spawn([&, letter]() -> Result<void> {
                for (int i = 0; i < rounds; ++i) {
                    PINWHEEL_TRY(socket.ping());
                    PINWHEEL_TRY(socket.send(messageOfSender(letter)));
                }
                return {};
            });
        }
        for (int i = 0; i < 2 * rounds; ++i) {
            const WebSocketMessage message = PINWHEEL_TRY(socket.receive());
            EXPECT_TRUE(message.data == messageOfSender(message.data.at(0)));
        }
        PINWHEEL_TRY(senders.join());
        return socket.close();
    };
    onSocket = talkAndListen;
    serve([&] {
        WebSocket socket = connect().value();
        EXPECT_TRUE(talkAndListen(socket));
        EXPECT_FALSE(awaitEnding().error);
    });
}

TEST_F(WebSockets, CloseWakesAFiberThatReceives) {
    serve([&] {
        WebSocket socket = connect().value();
        Fiber<std::error_code> receiver = spawn([&] { return errorOf(socket.receive()); });
        settle();
        EXPECT_TRUE(socket.close());
        EXPECT_EQ(receiver.join(), Error::Closed);
    });
}

TEST_F(WebSockets, AnotherFiberMayReplaceTheSocketWhileOneReceives) {
    onSocket = [](WebSocket&) { return failure(errorOf(withTimeout(Deadline{}, waitForEver))); };
    serve([&] {
        WebSocket socket = connect({.writeTimeout = 1ms}).value();
        Fiber<std::error_code> receiver = spawn([&] { return errorOf(socket.receive()); });
        settle();
        EXPECT_EQ(errorOf(socket.sendBinary(std::string(50'000'000, 'x'))), std::errc::connection_aborted);
        socket = {};
        EXPECT_EQ(receiver.join(), std::errc::connection_aborted);
        server->stop(0s);
    });
}

TEST_F(WebSockets, OneThatIsClosingInTheBackgroundStillCountsAndWaitsForThePeersClose) {
    socketOptions.closeTimeout = 1min;
    onSocket = [](WebSocket&) { return Result<void>{}; };
    serve([&] {
        TcpStream raw = openRaw();
        EXPECT_EQ(readUpTo(raw, 4), frameOf(frames::close, bytesOfCode(1000)));
        EXPECT_TRUE(raw.writeAll(maskedFrameOf(frames::last | frames::text, "crossed the close")));
        EXPECT_EQ(errorOf(raw.awaitRequest(5ms)), std::errc::timed_out);
        EXPECT_EQ(server->connections()[0], 1U);
        EXPECT_TRUE(raw.writeAll(maskedFrameOf(frames::close, "")));
        EXPECT_EQ(readUpTo(raw), "");
        waitUntil([&] { return server->connections()[0] == 0; });
    });
}

TEST_F(WebSockets, DestroyingClosesWith1000Or1011AndADrainWith1001) {
    serve([&] {
        const auto codeThatEnds = [](WebSocket& socket) {
            EXPECT_EQ(errorOf(socket.receive()), Error::Closed);
            return socket.closeCode();
        };
        onSocket = [](WebSocket&) { return Result<void>{}; };
        WebSocket socket = connect().value();
        EXPECT_EQ(codeThatEnds(socket), 1000);

        onSocket = [](WebSocket&) -> Result<void> { throw std::runtime_error{"bug"}; };
        socket = connect().value();
        EXPECT_EQ(codeThatEnds(socket), 1011);

        onSocket = echoMessages;
        socket = connect().value();
        EXPECT_TRUE(socket.send("so that the handler has begun") && socket.receive());
        onSocket = [](WebSocket& sender) -> Result<void> {
            for (;; sleepFor(1ms)) PINWHEEL_TRY(sender.ping());
        };
        WebSocket listener = connect().value();
        Fiber<void> stopping = spawn([&] { server->stop(); });
        EXPECT_EQ(codeThatEnds(socket), 1001);
        EXPECT_EQ(codeThatEnds(listener), 1001);
        stopping.join();
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("bug")));
}

TEST_F(WebSockets, APeerThatIsSilentIsPingedAndThenDropped) {
    socketOptions.idleTimeout = 20ms;
    serve([&] {
        TcpStream raw = openRaw();
        EXPECT_EQ(readUpTo(raw), frameOf(frames::ping, ""));
        const Ending end = awaitEnding();
        EXPECT_EQ(end.error, std::errc::connection_aborted);
        EXPECT_EQ(end.code, 1006);
    });
}

TEST_F(WebSockets, APeerThatNeverAnswersACloseIsNotWaitedFor) {
    socketOptions.closeTimeout = 10ms;
    onSocket = [](WebSocket& socket) { return socket.close(); };
    serve([&] {
        TcpStream raw = openRaw();
        EXPECT_EQ(readUpTo(raw), frameOf(frames::close, bytesOfCode(1000)));
        EXPECT_EQ(awaitEnding().error, std::errc::connection_aborted);
    });
}

TEST_F(WebSockets, ASendThatIsGivenUpInTheMiddleEndsTheConnection) {
    const std::string large(50'000'000, 'x');
    for (const bool isCancelled : {false, true}) {
        socketOptions.writeTimeout = isCancelled ? Duration::max() : 10ms;
        onSocket = [&](WebSocket& socket) {
            Fiber<std::error_code> receiver = spawn([&] { return errorOf(socket.receive()); });
            const Deadline patience = isCancelled ? Deadline{10ms} : Deadline{};
            const Result<void> sent = withTimeout(patience, [&] { return socket.sendBinary(large); });
            EXPECT_EQ(errorOf(sent), isCancelled ? std::errc::timed_out : std::errc::connection_aborted);
            EXPECT_EQ(receiver.join(), std::errc::connection_aborted);
            return socket.send("more");
        };
        serve([&] {
            const TcpStream neverReads = openRaw();
            EXPECT_EQ(awaitEnding().error, Error::Closed);
        });
    }
}

} // namespace
} // namespace pinwheel::test
