// The rules of RFC 9110 (semantics) and RFC 9112 (HTTP/1.1). The comments give their sections.

#include "http_fixture.hpp"

#include "http/syntax.hpp"

namespace pinwheel::test {
namespace {

struct HttpRfc : Http {
    /// Whether a second request on the connection is answered.
    [[nodiscard]] bool persists(const std::string& version, const std::string& headers) const {
        const std::string answer =
            ask("GET /users/me HTTP/" + version + "\r\nHost: h\r\n" + headers + "\r\n" + rootRequest);
        EXPECT_THAT(answer, StartsWith("HTTP/1.1 200")) << headers;
        return answer.ends_with("root");
    }
    [[nodiscard]] int statusOf(const std::string& request) const { return std::stoi(ask(request).substr(9, 3)); }
    [[nodiscard]] std::string head(const std::string& target) const {
        return ask("HEAD " + target + " HTTP/1.1\r\nHost: h\r\n\r\n");
    }
};

TEST_F(HttpRfc, AnAnswerToHeadGivesTheRealLengthOrNone) { // 9110, 8.6
    routes.add("HEAD", "/silent", [](Request, HttpResponse&) {});
    routes.add("HEAD", "/blank", [](Request, HttpResponse& response) { return response.send(""); });
    serve([&] {
        EXPECT_EQ(head("/"), plainHead + "Content-Length: 4\r\n\r\n");
        EXPECT_EQ(head("/silent"), "HTTP/1.1 200 OK\r\n\r\n");
        EXPECT_EQ(head("/blank"), plainHead + "\r\n");
        EXPECT_EQ(ask("HEAD /silent HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" + rootRequest),
                  "HTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\n" + rootResponse);
    });
}

TEST_F(HttpRfc, ARefusalOfHeadHasNoBody) { // 9110, 9.3.2
    serve([&] {
        for (const std::string& rest : std::vector<std::string>{" HTTP/2.0\r\n\r\n", " HTTP/1.1\r\nA: b\r\n c\r\n\r\n",
                                                                " HTTP/1.1\n\n", std::string(70'000, 'x')}) {
            EXPECT_THAT(ask("HEAD /" + rest), EndsWith("Connection: close\r\n\r\n"));
        }
    });
}

TEST_F(HttpRfc, ResetContentHasNoBody) { // 9110, 15.3.6
    routes.get("/send", [](Request, HttpResponse& response) { return response.setStatus(205).send("dropped"); });
    routes.get("/write", [](Request, HttpResponse& response) { return response.setStatus(205).write("dropped"); });
    serve([&] {
        for (const char* target : {"/send", "/write"})
            EXPECT_EQ(get(target), "HTTP/1.1 205 Reset Content\r\nContent-Length: 0\r\n\r\n");
    });
}

TEST_F(HttpRfc, UpgradeIsNamedInConnection) { // 9110, 7.8
    routes.get("/old", [](Request, HttpResponse& response) { response.setStatus(426).addHeader("Upgrade", "h2c"); });
    serve([&] {
        EXPECT_THAT(ask("GET /old HTTP/1.1\r\nHost: h\r\n\r\n" + rootRequest),
                    EndsWith("\r\nConnection: upgrade\r\n\r\n" + rootResponse));
        EXPECT_THAT(ask("GET /old HTTP/1.0\r\n\r\n"), EndsWith("\r\nConnection: close, upgrade\r\n\r\n"));
    });
}

TEST_F(HttpRfc, OnlyConnectionDecidesPersistence) { // 9112, 9.3
    serve([&] {
        EXPECT_TRUE(persists("1.1", "Proxy-Connection: close\r\n"));
        EXPECT_TRUE(persists("1.1", "proxy-connection: not a list\r\n"));
        EXPECT_TRUE(persists("1.1", "Connection: closed\r\n"));
        EXPECT_FALSE(persists("1.1", "Connection: keep-alive\r\nConnection: TE, CLOSE\r\n"));
        EXPECT_TRUE(persists("1.0", "Connection: keep-alive\r\nProxy-Connection: close\r\n"));
        EXPECT_FALSE(persists("1.0", "Proxy-Connection: keep-alive\r\n"));
        EXPECT_FALSE(persists("1.0", "Keep-Alive: timeout=5\r\n"));
        EXPECT_FALSE(persists("1.0", "Connection: keep-alive, close\r\n"));
        EXPECT_THAT(ask("HEAD /pieces HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" + rootRequest), EndsWith("root"));
    });
}

TEST_F(HttpRfc, EmptyListElementsAreIgnored) { // 9110, 5.6.1.2
    serve([&] {
        EXPECT_TRUE(persists("1.1", "Connection:\r\nConnection: , ,\r\nExpect:\r\nExpect: ,\r\n"));
        EXPECT_FALSE(persists("1.1", "Connection: ,,\tclose ,\r\n"));
        EXPECT_TRUE(persists("1.0", "Connection: , keep-alive,,\r\n"));
        for (const char* codings : {",chunked", "chunked ,", ", ,Chunked,,", "\r\nTransfer-Encoding: chunked",
                                    "chunked\r\nTransfer-Encoding: ,"}) {
            EXPECT_THAT(ask(postHead + "Transfer-Encoding: " + codings + "\r\n\r\n2\r\nok\r\n0\r\n\r\n"),
                        EndsWith("\r\n\r\nok"))
                << codings;
        }
        EXPECT_EQ(statusOf(postHead + "Expect: ,100-continue, 100-continue\r\nExpect:\r\nContent-Length: 1\r\n\r\n"),
                  100);
        EXPECT_EQ(statusOf(postHead + "Expect: 100-continue, magic\r\nContent-Length: 1\r\n\r\n"), 417);
    });
}

TEST_F(HttpRfc, ChunkedMustComeOnceAndLast) { // 9112, 6.1 and 6.3
    serve([&] {
        const auto statusFor = [&](const std::string& codings) {
            return statusOf(postHead + "Transfer-Encoding: " + codings + "\r\n\r\n0\r\n\r\n");
        };
        for (const char* codings : {"", ",", "chunked,,chunked", "chunked\r\nTransfer-Encoding: chunked", "chunked;a=b",
                                    "chunked x", "chunked\r\nTransfer-Encoding: gzip", ",\r\nContent-Length: 0"}) {
            EXPECT_EQ(statusFor(codings), 400) << codings;
        }
        EXPECT_EQ(statusFor("gzip\r\nTransfer-Encoding: ,chunked"), 501);
        EXPECT_EQ(statusFor("gzip;level=1, chunked"), 501);
    });
}

TEST_F(HttpRfc, AHandlerSeesTheHeadersAsSentWithOneLength) { // 9110, 8.6
    routes.post("/headers", [](Request request, HttpResponse& response) {
        std::string all;
        for (const auto& [name, value] : request.headers()) all.append(name).append("=").append(value).append(";");
        return response.send(all);
    });
    serve([&] {
        const std::string start = "POST /headers HTTP/1.1\r\nHost: h\r\n";
        EXPECT_THAT(ask(start + "Content-Length: 2, 2\r\n\r\nok"), EndsWith("Host=h;Content-Length=2;"));
        EXPECT_THAT(ask(start + "Proxy-Connection: a\r\ntransfer-encoding: chunked\r\n\r\n0\r\n\r\n"),
                    EndsWith("Host=h;Proxy-Connection=a;transfer-encoding=chunked;"));
        for (const char* length : {"", "2,", "2, 3", "2 2", "0x2", "-0", "18446744073709551618"})
            EXPECT_EQ(statusOf(start + "Content-Length: " + length + "\r\n\r\nok"), 400) << length;
    });
}

TEST_F(HttpRfc, ChunkExtensionsKeepToTheirGrammar) { // 9112, 7.1.1
    serve([&] {
        for (const char* good : {";a", ";a=b;c", " ;\ta = b ; c", R"(;a="")", R"(;a="x;\"\\";b)"}) {
            EXPECT_EQ(statusOf(chunkedHead + "1" + good + "\r\nx\r\n0" + good + "\r\n\r\n"), 200) << good;
        }
        for (const char* bad : {";", " ", "; ", ";a;", ";;a", ";=b", ";a=", ";a ", ";a b", ";a=b=c", ";a=b,c", ";\"a\"",
                                R"(;a="b"c)", R"(;a=b"c")", R"(;a="\")", ";\xff"}) {
            EXPECT_EQ(statusOf(chunkedHead + "1" + bad + "\r\nx\r\n0\r\n\r\n"), 400) << bad;
            EXPECT_EQ(statusOf(chunkedHead + "0" + bad + "\r\n\r\n"), 400) << bad;
        }
    });
}

TEST_F(HttpRfc, HostIsAHostAndAPort) { // 9112, 3.2
    serve([&] {
        const auto statusFor = [&](const std::string& host) {
            return statusOf("GET / HTTP/1.1\r\nHost: " + host + "\r\n\r\n");
        };
        for (const char* good : {"", "a_b.example.:", "%2Frun%2Fa.sock", "127.0.0.1:80", "[::1]", "[::ffff:1.2.3.4]:80",
                                 "[fe80::1%eth0]:80", "[fe80::1%25eth0]"}) {
            EXPECT_EQ(statusFor(good), 200) << good;
        }
        for (const char* bad : {"a:b", "a:1:2", "::1", "a]", "[::1", "[]", "[a]", "[::1]80", "a%zz", "a%2", "u@a"}) {
            EXPECT_EQ(statusFor(bad), 400) << bad;
            EXPECT_THAT(get("http://" + std::string{bad} + "/"), StartsWith("HTTP/1.1 400")) << bad;
        }
        EXPECT_THAT(get("http://:80/"), StartsWith("HTTP/1.1 400"));
        EXPECT_THAT(ask("GET http://there/header HTTP/1.0\r\n\r\n"), EndsWith("\r\n\r\nthere"));
    });
}

TEST_F(HttpRfc, AMalformedHeadGives400) { // 9112, 2.2, 2.3 and 3.2; 9110, 5.5
    using namespace std::string_literals;
    serve([&] {
        for (const char* line : {"GET /#a HTTP/1.1", "GET /?a#b HTTP/1.1", "GET / HTTP/x.1", "GET / HTTP/2-0",
                                 "GET / http/1.1", "GET / HTTP/1.10", "GET  / HTTP/1.1", "GET /\x7f HTTP/1.1",
                                 "GET * HTTP/1.1", "GET /", "\rGET / HTTP/1.1"}) {
            EXPECT_EQ(statusOf(line + "\r\nHost: h\r\n\r\n"s), 400) << line;
        }
        for (const std::string& header :
             {"A: b\0c"s, "A: \x7f"s, ": b"s, "A"s, "Connection: close x"s, "Proxy-Connection: \x01"s})
            EXPECT_EQ(statusOf("GET / HTTP/1.1\r\nHost: h\r\n" + header + "\r\n\r\n"), 400) << header;
    });
}

TEST(HttpSyntax, AFieldValueEndsAtItsFirstControlCharacterWhereverThatIs) { // 9110, 5.5
    constexpr std::size_t length = 19;                                      // two words of eight bytes, and a rest
    for (const char filler : {'a', ' ', '\t', '~', '\x80', '\xff'}) {
        for (std::size_t place = 0; place < length; ++place) {
            for (int byte = 0; byte < 256; ++byte) {
                std::string text(length, filler);
                text[place] = static_cast<char>(byte);
                const bool isControl = (byte < ' ' && byte != '\t') || byte == 0x7f;
                ASSERT_EQ(detail::countFieldValueCharacters(text), isControl ? place : length) << byte;
            }
        }
    }
}

TEST_F(HttpRfc, ACancelledBodyDoesNotLookWholeToHttp10) { // 9112, 8
    routes.get("/stuck", [](Request, HttpResponse& response) {
        EXPECT_TRUE(response.write("part") && response.flush());
        waitForEver();
    });
    serve([&] {
        BufferedStream client{send("GET /stuck HTTP/1.0\r\n\r\n")};
        EXPECT_TRUE(client.readUntil("part", 1000));
        server->stop(0s);
        EXPECT_EQ(errorOf(client.fill()), std::errc::connection_reset);
    });
}

TEST_F(HttpRfc, InputThatIsLeftUnreadDoesNotDestroyAResponse) { // 9112, 9.6
    // It is more than the kernel can hold, so a reset would lose its end.
    const std::string large = patterned(8'000'000);
    routes.post("/large", [&](Request, HttpResponse& response) { return response.send(large); });
    serve([&] {
        const auto answersDespite = [&](const std::string& request, std::string_view lateInput) {
            TcpStream client = send(request);
            EXPECT_TRUE(client.awaitRequest() && client.writeAll(lateInput));
            return readUpTo(client);
        };
        const std::string post = "POST /large HTTP/1.1\r\nHost: h\r\nContent-Length: 1\r\n";
        EXPECT_TRUE(answersDespite(post + "Connection: close\r\n\r\nx", "\r\n").ends_with(large));
        EXPECT_TRUE(answersDespite(post + "\r\nxGET /pieces?fail HTTP/1.1\r\nHost: h\r\n\r\n", rootRequest)
                        .ends_with("cde\r\n"));
    });
}

} // namespace
} // namespace pinwheel::test
