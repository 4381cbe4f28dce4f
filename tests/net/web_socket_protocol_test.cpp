// RFC 6455, byte by byte: handshakes and frames that keep the rules, and those that break them.

#include "web_socket_fixture.hpp"

#include <http/ws/message_decoder.hpp>

namespace pinwheel::test {
namespace {

using namespace std::string_literals;
using WebSocketProtocol = WebSockets;

TEST_F(WebSocketProtocol, TheHandshakeIsAnsweredAfterMiddlewareWithTheServersFirstChoice) {
    socketOptions.subprotocols = {"v3", "v2", "v1"};
    routes.use([](Request request, HttpResponse& response, HttpNext next) {
        if (request.header("Banned")) return void(response.setStatus(401));
        response.addHeader("Set-Cookie", "a=1");
        next();
    });
    serve([&] {
        EXPECT_EQ(ask(handshakeWith("Sec-WebSocket-Protocol: v1, V3\r\nSec-WebSocket-Protocol: v2\r\n"
                                    "Sec-WebSocket-Extensions: permessage-deflate\r\n")),
                  "HTTP/1.1 101 Switching Protocols\r\nSet-Cookie: a=1\r\nSec-WebSocket-Protocol: v2\r\n"
                  "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\nUpgrade: websocket\r\n"
                  "Connection: Upgrade\r\n\r\n");
        EXPECT_THAT(ask(handshakeWith("Sec-WebSocket-Protocol: v9\r\n")), Not(HasSubstr("Protocol:")));
        EXPECT_THAT(ask(handshakeWith("Banned: yes\r\n")), StartsWith("HTTP/1.1 401"));
    });
}

TEST_F(WebSocketProtocol, ABadHandshakeIsRefusedAndTheConnectionGoesOn) {
    serve([&] {
        const auto answerWith = [&](const std::string& part, const std::string& replacement) {
            std::string head = handshakeWith();
            const std::string answer = ask(head.replace(head.find(part), part.size(), replacement) + rootRequest);
            EXPECT_THAT(answer, EndsWith(rootResponse));
            return answer.substr(9);
        };
        EXPECT_THAT(answerWith("Upgrade: WebSocket", "A: b"), StartsWith("426"));
        EXPECT_THAT(answerWith("Connection: Upgrade", "A: b"), StartsWith("426"));
        EXPECT_THAT(answerWith(": 13", ": 8"), testing::AllOf(StartsWith("426"), HasSubstr("WebSocket-Version: 13")));
        EXPECT_THAT(answerWith("GET", "POST"), StartsWith("400"));
        EXPECT_THAT(answerWith("dGhl", ""), StartsWith("400"));
        EXPECT_THAT(answerWith("dGhl", "d*hl"), StartsWith("400"));
        EXPECT_THAT(answerWith("ZQ==", "ZQ==\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ=="), StartsWith("400"));
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(WebSocketProtocol, TheOriginIsCheckedOnRequest) {
    serve([&] {
        const auto allows = [&](const std::string& origin) {
            const std::string status = ask(handshakeWith("Origin: " + origin + "\r\n")).substr(9, 3);
            EXPECT_THAT(status, testing::AnyOf("101", "403"));
            return status == "101";
        };
        EXPECT_TRUE(allows("https://other.test"));
        socketOptions.checkOrigin = true;
        EXPECT_THAT(ask(handshakeWith()), StartsWith("HTTP/1.1 101"));
        EXPECT_TRUE(allows("https://example.org"));
        for (const char* origin : {"https://other.test", "null", "", "https://example.org:8443",
                                   "https://example.org.other.test", "https://example.org\r\nOrigin: null"})
            EXPECT_FALSE(allows(origin)) << origin;

        socketOptions = {.allowedOrigins = {" HTTPS://Other.test:443/ "}};
        EXPECT_TRUE(allows("https://other.test"));
        EXPECT_FALSE(allows("http://other.test"));
        socketOptions = {.allowedOrigins = {"other.test"}};
        EXPECT_THAT(ask(handshakeWith()), StartsWith("HTTP/1.1 500"));
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("\"other.test\" is no origin")));
}

/// A character spans two fragments, a ping comes between them, and there are frames with no payload.
const std::string conversation =
    maskedFrameOf(frames::text, "a\xe2\x82") + maskedFrameOf(frames::ping, "p") +
    maskedFrameOf(frames::continuation, "") + maskedFrameOf(frames::pong, "unasked") +
    maskedFrameOf(frames::last, "\xac") + maskedFrameOf(frames::last | frames::binary, std::string(130, '\xff')) +
    maskedFrameOf(frames::last | frames::text, "") + maskedFrameOf(frames::close, bytesOfCode(3001) + "bye");

TEST_F(WebSocketProtocol, InputGivesTheSameAnswersWhereverItIsSplit) {
    const std::string expected = frameOf(frames::pong, "p") + frameOf(frames::last | frames::text, "a€") +
                                 frameOf(frames::last | frames::binary, std::string(130, '\xff')) +
                                 frameOf(frames::last | frames::text, "") + frameOf(frames::close, bytesOfCode(3001));
    serve([&] {
        for (std::size_t split = 0; split <= conversation.size(); ++split) {
            TcpStream raw = openRaw(conversation.substr(0, split)); // which comes along with the request
            (void)raw.writeAll(conversation.substr(split));         // the server may have closed, if that is nothing
            ASSERT_EQ(readUpTo(raw), expected) << split;
            const Ending end = awaitEnding();
            EXPECT_EQ(std::tie(end.error, end.code, end.reason), std::tuple(Error::Closed, 3001, "bye"));
        }
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(WebSocketProtocol, EachBadFrameGetsItsCloseCodeEvenWithMoreInputBehindIt) {
    constexpr unsigned wholeText = frames::last | frames::text;
    std::vector<std::pair<std::string, int>> cases{
        {frameOf(wholeText, "not masked"), 1002},
        {maskedFrameOf(wholeText | 0x40U, "reserved bit"), 1002},
        {maskedFrameOf(frames::last | 3U, ""), 1002},
        {maskedFrameOf(frames::last | 11U, ""), 1002},
        {maskedFrameOf(frames::last, "continues nothing"), 1002},
        {maskedFrameOf(frames::text, "a") + maskedFrameOf(wholeText, "b"), 1002},
        {maskedFrameOf(9, "a ping in fragments"), 1002},
        {maskedFrameOf(frames::ping, std::string(126, 'x')), 1002},
        {"\x81\xfe\0\1\0\0\0\0x"s, 1002}, // a length that is not in its shortest form
        {"\x81\xff\x80\0\0\0\0\0\0\0\0\0\0\0x"s, 1002},
        {maskedFrameOf(frames::close, "1"), 1002},
        {maskedFrameOf(wholeText, "\xc0\xaf"), 1007},
        {maskedFrameOf(wholeText, "\xed\xa0\x80"), 1007},
        {maskedFrameOf(wholeText, "\xe2\x82"), 1007},
        {maskedFrameOf(frames::text, "\xf4\x90\x80\x80"), 1007},
        {maskedFrameOf(frames::close, bytesOfCode(1000) + "\xff"), 1007},
        {maskedFrameOf(wholeText, std::string(201, 'x')), 1009},
        {maskedFrameOf(frames::binary, std::string(200, 'x')) + maskedFrameOf(frames::last, "x"), 1009},
        {"\x82\xff\x7f\0\0\0\0\0\0\0\0\0\0\0x"s, 1009},
    };
    for (const int code : {0, 999, 1004, 1005, 1006, 1015, 2999, 5000})
        cases.emplace_back(maskedFrameOf(frames::close, bytesOfCode(code)), 1002);

    socketOptions.maxMessageBytes = 200;
    serve([&] {
        for (const auto& [bytes, code] : cases) {
            SCOPED_TRACE(testing::PrintToString(bytes));
            TcpStream raw = openRaw();
            EXPECT_TRUE(raw.writeAll(bytes + std::string(200'000, 'x')));
            const std::string answer = readUpTo(raw);
            ASSERT_GE(answer.size(), 4U);
            EXPECT_EQ(answer, frameOf(frames::close, bytesOfCode(code) + answer.substr(4)));
            const Ending end = awaitEnding();
            EXPECT_EQ(end.code, code);
            EXPECT_EQ(end.error, code == 1009 ? std::errc::message_size : std::errc::bad_message);
        }
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(WebSocketProtocol, ACloseWithNoCodeIs1005AndNoCloseIs1006) {
    serve([&] {
        TcpStream raw = openRaw(maskedFrameOf(frames::close, ""));
        EXPECT_EQ(readUpTo(raw), frameOf(frames::close, ""));
        EXPECT_EQ(awaitEnding().code, 1005);

        openRaw(maskedFrameOf(frames::text, "half")).close();
        const Ending end = awaitEnding();
        EXPECT_EQ(end.code, 1006);
        EXPECT_EQ(end.error, Error::EndOfStream);
    });
}

TEST_F(WebSocketProtocol, PingsOfAPeerThatNeverReadsAreNotTakenWithoutEndAndAllAreAnswered) {
    std::string pings;
    for (int i = 0; i < 1000; ++i) pings += maskedFrameOf(frames::ping, std::string(125, 'p'));
    serve([&] {
        TcpStream raw = openRaw();
        std::size_t sent = 0;
        while (const Result<std::size_t> count =
                   raw.write(std::string_view{pings}.substr(sent % pings.size()), 100ms)) {
            sent += *count;
            ASSERT_LT(sent, 100'000'000U);
        }
        const std::size_t answerSize = sent / 131 * 127;
        EXPECT_EQ(readUpTo(raw, answerSize).size(), answerSize);
    });
}

TEST_F(WebSocketProtocol, InputThatMakesNoMessageLetsOthersRunAndKeepsTheDeadline) {
    std::string fragments;
    for (int i = 0; i < 10'000; ++i) fragments += maskedFrameOf(frames::continuation, "");
    onSocket = [](WebSocket& socket) { return failure(errorOf(socket.receive(20ms))); };
    serve([&] {
        TcpStream raw = openRaw(maskedFrameOf(frames::text, ""));
        const Fiber<void> flood = spawn([&] {
            while (raw.writeAll(fragments)) {
            }
        });
        EXPECT_EQ(awaitEnding().error, std::errc::timed_out);
    });
}

TEST_F(WebSocketProtocol, TheClientRefusesAWrongAnswerAndAMaskedFrame) {
    std::string changed;
    routes.get("/forged", [&](Request request, HttpResponse& response) {
        response.addHeader(changed, "x");
        if (changed != "Sec-WebSocket-Accept") return void(acceptWebSocket(request, response));
        (void)response.upgrade("websocket");
    });
    serve([&] {
        const std::string origin = "ws://" + server->localAddress().toString();
        for (const char* name : {"Sec-WebSocket-Accept", "Sec-WebSocket-Protocol", "Sec-WebSocket-Extensions"}) {
            changed = name;
            EXPECT_EQ(errorOf(connectWebSocket({}, origin + "/forged")), HttpError::MalformedReply) << name;
        }
        const std::error_code refusal = errorOf(connectWebSocket({}, origin + "/nowhere"));
        EXPECT_EQ(refusal, HttpError::UpgradeRefused);
        EXPECT_EQ(refusal.value(), 404);
    });

    detail::MessageDecoder decoder{detail::WebSocketRole::Client, 100};
    decoder.input().append(maskedFrameOf(frames::last | frames::text, "a"));
    EXPECT_EQ(std::get<detail::MessageDecoder::Violation>(decoder.step()).code, 1002);
}

} // namespace
} // namespace pinwheel::test
