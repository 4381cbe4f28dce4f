#include "http_fixture.hpp"

namespace pinwheel::test {
namespace {

void writeByteByByte(TcpStream& client, std::string_view bytes, Duration pause) {
    for (const char byte : bytes) {
        EXPECT_TRUE(client.writeAll(std::string{byte}));
        sleepFor(pause);
    }
}

TEST_F(Http, TakesEachFormOfTargetAndGivesTheseExactHeads) {
    serve([&] {
        EXPECT_EQ(get("/"), rootResponse);
        EXPECT_THAT(get("HTTP://there:80/header"), EndsWith("\r\n\r\nthere:80"));
        EXPECT_EQ(get("http://there?x"), rootResponse);
        EXPECT_THAT(get("/users/"), StartsWith("HTTP/1.1 404 Not Found\r\n"));
        EXPECT_THAT(get("/echo"), StartsWith("HTTP/1.1 405 Method Not Allowed\r\nAllow: POST\r\n"));
        EXPECT_THAT(ask("GET /last HTTP/1.1\r\nHost: h\r\n\r\n" + rootRequest), EndsWith("Connection: close\r\n\r\n"));
        EXPECT_EQ(get("/empty"), "HTTP/1.1 204 No Content\r\n\r\n");
        EXPECT_EQ(ask("OPTIONS * HTTP/1.1\r\nHost: h\r\n\r\n"), "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
        EXPECT_THAT(ask("GET /header HTTP/1.2\r\nHOST: h\r\nX-IS:  \xff\x80 \r\n\r\n"),
                    HasSubstr("X-Was: \xff\x80\r\n"));
    });
}

TEST(HttpRouter, RefusesBadRoutes) {
    for (const char* pattern : {"", "users", "/a?b", "/{}", "/a{b}", "/{a}/{a}", "/{a...}/b", "/users/{other}"}) {
        EXPECT_THAT(messageOf([&] { testRoutes().get(pattern, [](Request, HttpResponse&) {}); }),
                    HasSubstr('"' + std::string{pattern} + '"'));
    }
}

TEST_F(Http, GivesTheSameAnswersHoweverAPipelineIsSplit) {
    const std::string input =
        "\r\n\r\nHEAD / HTTP/1.1\r\nHost: h\r\n\r\n" + postHead + "Content-Length: 3\r\n\r\nabc\r\n" + chunkedHead +
        "2;x=\"y\"\r\nde\r\nA\r\n0123456789\r\n0\r\nTrailer: t\r\n\r\nGET /pieces HTTP/1.1\r\nHost: h\r\n\r\n"
        "GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\nGET /pieces HTTP/1.0\r\n\r\n";
    const std::string expected = plainHead + "Content-Length: 4\r\n\r\n" + plainHead + "Content-Length: 3\r\n\r\nabc" +
                                 plainHead + "Content-Length: 12\r\n\r\nde0123456789" + plainHead +
                                 "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n3\r\ncde\r\n0\r\n\r\n" + plainHead +
                                 "Content-Length: 4\r\nConnection: keep-alive\r\n\r\nroot" + plainHead +
                                 "Connection: close\r\n\r\nabcde";
    serve([&] {
        for (std::size_t split = 0; split < input.size(); ++split) {
            TcpStream client = send(input.substr(0, split));
            sleepFor(500us);
            EXPECT_TRUE(client.writeAll(input.substr(split)));
            ASSERT_EQ(answers(std::move(client)), expected) << "split at " << split;
        }
        TcpStream client = send("");
        writeByteByByte(client, input, 200us);
        EXPECT_EQ(answers(std::move(client)), expected);
        client = send(chunkedHead);
        writeByteByByte(client, "0\r\n\r\n", 1ms);
        EXPECT_EQ(answers(std::move(client)), plainHead + "Content-Length: 0\r\n\r\n");
    });
}

TEST_F(Http, GivesOneErrorAndClosesWhileOthersCarryOn) {
    const std::vector<std::pair<int, std::string>> cases{
        {400, "GET / HTTP/1.1\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\nHost: a b\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\nHost : h\r\n\r\n"},
        {400, "GET / HTTP/1.1\nHost: h\n\n"},
        {400, "GET / HTTP/1.1\r\nHost: h\r\nA: b\r\n c\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\nHost: h\r\nA: b\rc\r\n\r\n"},
        {400, "GET /%zz HTTP/1.1\r\nHost: h\r\n\r\n"},
        {400, "GET /%00 HTTP/1.1\r\nHost: h\r\n\r\n"},
        {400, "GET /a" + std::string(1, '\0') + " HTTP/1.1\r\nHost: h\r\n\r\n"},
        {400, "GET x HTTP/1.1\r\nHost: h\r\n\r\n"},
        {400, "\x16\x03\x01"},
        {400, postHead + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n"},
        {400, postHead + "Content-Length: +1\r\n\r\n"},
        {400, postHead + "Content-Length: 99999999999999999999\r\n\r\n"},
        {400, postHead + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"},
        {400, postHead + "Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n"},
        {400, postHead + "Transfer-Encoding: gzip\r\n\r\n"},
        {400, postHead + "Transfer-Encoding: chunked, gzip\r\n\r\n"},
        {400, "POST /echo HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"},
        {400, chunkedHead + "1\r\nab\r\n0\r\n\r\n"},
        {400, chunkedHead + "-1\r\n"},
        {400, chunkedHead + "0\r\nno colon\r\n\r\n"},
        {400, chunkedHead + "10000000000000000\r\n"},
        {400, chunkedHead + "1;a=\"\n\"\r\nx\r\n0\r\n\r\n"},
        {400, chunkedHead + "1;a=\"open\r\n"},
        {501, postHead + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n"},
        {505, "GET / HTTP/2.0\r\n\r\n"},
        {417, postHead + "Expect: magic\r\n\r\n"},
        {414, "GET /" + std::string(70'000, 'x') + " HTTP/1.1\r\n\r\n"},
        {431, postHead + "A: " + std::string(70'000, 'x') + "\r\n\r\n"},
        {431, chunkedHead + "1;" + std::string(70'000, 'x')},
        {413, postHead + "Expect: 100-continue\r\nContent-Length: 8388609\r\n\r\n"},
        {413, postHead + "Content-Length: 9000000\r\n\r\n" + std::string(9'000'000, 'x')},
        {413, chunkedHead + "800000\r\n" + std::string(8 << 20, 'x') + "\r\n1\r\n"},
    };
    serve([&] {
        TcpStream bystander = send("");
        for (const auto& [status, request] : cases) {
            const std::string answer = ask(request + rootRequest);
            EXPECT_THAT(answer, StartsWith("HTTP/1.1 " + std::to_string(status))) << request.substr(0, 120);
            EXPECT_THAT(answer, HasSubstr("Connection: close\r\n"));
            EXPECT_THAT(answer, Not(HasSubstr("root")));
        }
        EXPECT_TRUE(bystander.writeAll(rootRequest));
        EXPECT_EQ(answers(std::move(bystander)), rootResponse);
    });
}

TEST_F(Http, TakesARequestThatIsExactlyAtTheLimits) {
    const std::string head = postHead + "Content-Length: 5\r\nA: ";
    const auto request = [&](std::size_t size) {
        return head + std::string(size - head.size() - 4, 'x') + "\r\n\r\n12345";
    };
    serve(
        [&] {
            EXPECT_THAT(ask(request(300)), EndsWith("\r\n\r\n12345"));
            EXPECT_THAT(ask(request(301)), StartsWith("HTTP/1.1 431"));
        },
        {.maxHeaderBytes = 300, .maxBodyBytes = 5});
}

TEST_F(Http, AsksForTheBodyWhenTheClientExpectsThat) {
    serve([&] {
        TcpStream client = send(postHead + "Expect: 100-Continue\r\nContent-Length: 2\r\n\r\n");
        EXPECT_EQ(readUpTo(client, 25), "HTTP/1.1 100 Continue\r\n\r\n");
        EXPECT_TRUE(client.writeAll("ok"));
        EXPECT_EQ(answers(std::move(client)), plainHead + "Content-Length: 2\r\n\r\nok");
    });
}

TEST_F(Http, AnExceptionGives500AndAHeaderCannotBeSplit) {
    serve([&] {
        EXPECT_EQ(get("/redirect?to=/x"), "HTTP/1.1 302 Found\r\nLocation: /x\r\nContent-Length: 0\r\n\r\n");
        const std::string answer = ask("GET /redirect?to=x%0d%0aEvil:1 HTTP/1.1\r\nHost: h\r\n\r\n" + rootRequest);
        EXPECT_THAT(answer, testing::AllOf(StartsWith("HTTP/1.1 500"), Not(HasSubstr("Evil")), EndsWith(rootResponse)));
        EXPECT_THAT(get("/pieces?fail"), EndsWith("cde\r\n")); // with no last chunk
        TcpStream old = send("GET /pieces?fail HTTP/1.0\r\n\r\n");
        std::array<char, 1000> buffer{};
        EXPECT_EQ(errorOf(old.read(buffer)), std::errc::connection_reset);
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("line break"), HasSubstr("midway"), HasSubstr("midway")));
}

TEST_F(Http, EachTimeoutClosesItsConnection) {
    const auto answerTo = [&](const std::string& sent, const HttpOptions& options) {
        std::string answer;
        serve(
            [&] {
                TcpStream client = send(sent);
                answer = readUpTo(client);
            },
            options);
        return answer;
    };
    EXPECT_EQ(answerTo("", {.idleTimeout = 5ms}), "");
    EXPECT_THAT(answerTo("GET / HT", {.headerTimeout = 5ms}), StartsWith("HTTP/1.1 408"));
    EXPECT_THAT(answerTo(chunkedHead + "5\r\nab", {.bodyTimeout = 5ms}), StartsWith("HTTP/1.1 408"));
    serve(
        [&] {
            TcpStream notReading = send("GET /endless HTTP/1.1\r\nHost: h\r\n\r\n");
            EXPECT_TRUE(notReading.awaitRequest());
            waitUntil([&] { return server->connections() == std::vector<std::size_t>{0, 0}; });
        },
        {.writeTimeout = 5ms});
}

TEST_F(Http, ADrainFinishesTheRequestThatHasBegun) {
    serve([&] {
        TcpStream idle = send("");
        TcpStream client = send(postHead + "Content-Length: 2\r\n\r\no");
        Fiber<void> stopping = spawn([&] { server->stop(); });
        EXPECT_EQ(readUpTo(idle), "");
        submitTo(1, [] {}); // so that both shards know
        EXPECT_TRUE(client.writeAll("k"));
        EXPECT_THAT(answers(std::move(client)), EndsWith("Connection: close\r\n\r\nok"));
        stopping.join();
    });
}

} // namespace
} // namespace pinwheel::test
