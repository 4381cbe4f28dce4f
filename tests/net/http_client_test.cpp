// What the client sends, and what it makes of each reply.

#include "http_upstream.hpp"

#include <http/client/url.hpp>
#include <support/certificates.hpp>

namespace pinwheel::test {
namespace {

/// What comes of a request to a server that says `reply`, and closes.
std::string outcomeOfReply(const std::string& reply, std::string_view method = "GET") {
    const ScriptedUpstream upstream{[&](UpstreamEnd& end) { end.answer(reply); }};
    return summaryOf(HttpClient{{.maxHeaderBytes = 256}}.send({.method = method, .url = upstream.url()}));
}

TEST(HttpClientUrl, EveryWayOfWritingAnOriginGivesOne) {
    const auto normal = [](std::string_view url) {
        const detail::UrlParts parts = detail::splitUrl(url).value();
        const detail::Origin origin = detail::parseOrigin(parts.origin).value();
        return origin.text + " " + origin.hostAndPort + " " + std::string{parts.target};
    };
    EXPECT_EQ(normal(" HTTP://Example.ORG:80\r\n"), "http://example.org example.org:80 ");
    EXPECT_EQ(normal("http://a:?b=//c#d"), "http://a a:80 ?b=//c");
    EXPECT_EQ(normal("http://[::1]:0080/A%2f/../{é}|?%"), "http://[::1] [::1]:80 /A%2f/../{é}|?%");
    EXPECT_EQ(normal("http://[0:0::0001]"), "http://[::1] [::1]:80 ");
    EXPECT_EQ(normal("http://10.0.0.1:443//a"), "http://10.0.0.1:443 10.0.0.1:443 //a");
}

TEST(HttpClientUrl, NamesWhatIsWrong) {
    using namespace std::string_view_literals;
    for (const std::string_view url :
         {"http://"sv, "http:///a"sv, "http://a b/"sv, "http://a:0"sv, "http://a:65536"sv, "http://a:x"sv,
          "http://[::1"sv, "http://[v1.a]"sv, "http://a/b c"sv, "http://a/\r\nX: y"sv, "http://a/%zz"sv,
          "http://a/\0b"sv, "http://a%00"sv, "http://unix:80"sv, "http://a\\b"sv}) {
        EXPECT_EQ(errorOf(HttpClient::checkUrl(url)), HttpError::InvalidUrl) << url;
    }
    for (const char* url : {"", "example.org", "/a", "//a", "localhost:80/a", "ftp://a", "http:/a", "a/?http://b"})
        EXPECT_EQ(errorOf(HttpClient::checkUrl(url)), HttpError::UnsupportedScheme) << url;
    EXPECT_EQ(errorOf(HttpClient::checkUrl("http://me:secret@a/")), HttpError::CredentialsInUrl);
}

TEST(HttpClientUrl, ResolvesAReference) {
    const auto resolved = [](const char* to) {
        return detail::resolveReference("http://[::1]:8/a/{b}?q#f", to).value_or("error");
    };
    EXPECT_THAT(resolved("../c d?é%#f"), EndsWith("1]:8/c%20d?%C3%A9%25"));
    EXPECT_THAT(resolved("?r"), EndsWith("/a/%7Bb%7D?r"));
    EXPECT_EQ(resolved("//other/x"), "http://other/x");
    EXPECT_EQ(resolved("http://a b/"), "error");
}

TEST(HttpClientRequest, GoesOutAsGiven) {
    inFiber([] {
        std::string seen;
        const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
            seen = end.readHead();
            end.say("HTTP/1.0 200\r\nContent-Length: 0\r\n\r\n");
            seen += readUpTo(end.stream);
        }};
        const auto sentFor = [&](HttpClientRequest request, const std::string& target = "") {
            const std::string url = upstream.url(target);
            request.url = url;
            request.headers.push_back({"host", "h"});
            EXPECT_EQ(summaryOf(HttpClient{}.send(request)), "200 ");
            waitUntil([&] { return upstream.open == 0; });
            return seen;
        };
        EXPECT_EQ(sentFor({.headers = {{"A", "1"}, {"a", "2"}}}, "?a%2f|#b"),
                  "GET /?a%2f| HTTP/1.1\r\nA: 1\r\na: 2\r\nhost: h\r\n\r\n");
        EXPECT_EQ(sentFor({.method = "POST"}), "POST / HTTP/1.1\r\nhost: h\r\nContent-Length: 0\r\n\r\n");
        EXPECT_THAT(sentFor({.method = "PUT", .body = "abc"}), EndsWith("Content-Length: 3\r\n\r\nabc"));
        EXPECT_THAT(sentFor({.method = "PUT", .body = sourceOf("abcd", 3)}), EndsWith("Content-Length: 3\r\n\r\nabc"));
        EXPECT_THAT(sentFor({.method = "PUT", .body = sourceOf("abc")}),
                    EndsWith("chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n"));

        EXPECT_TRUE(HttpClient{}.get(upstream.url()));
        EXPECT_EQ(seen, "GET / HTTP/1.1\r\nHost: " + upstream.authority() + "\r\n\r\n");
    });
}

TEST(HttpClientRequest, ThatCouldForgeAnotherIsRefusedUnsent) {
    inFiber([] {
        const ScriptedUpstream upstream{answerAllWithOk};
        const std::string url = upstream.url();
        const auto refusalOf = [](const HttpClientRequest& request) {
            const std::error_code error = errorOf(HttpClient{}.send(request));
            EXPECT_EQ(error, std::errc::invalid_argument);
            EXPECT_FALSE(requestWasSent(error));
            return error;
        };
        EXPECT_EQ(refusalOf({.url = "http://"}), HttpError::InvalidUrl);
        EXPECT_EQ(refusalOf({.method = "GET / HTTP/1.1\r\n", .url = url}), HttpError::InvalidMethod);
        EXPECT_EQ(refusalOf({.url = url, .headers = {{"A", "b\r\nC: d"}}}), HttpError::InvalidHeader);
        EXPECT_EQ(refusalOf({.url = url, .headers = {{"A: b", "c"}}}), HttpError::InvalidHeader);
        EXPECT_EQ(refusalOf({.url = url, .headers = {{"Host", "a"}, {"Host", "b"}}}), HttpError::InvalidHeader);
        EXPECT_EQ(refusalOf({.url = url, .headers = {{"content-LENGTH", "0"}}}), HttpError::ReservedHeader);
        EXPECT_EQ(refusalOf({.url = url, .body = HttpBodySource{}}), HttpError::InvalidBodySource);
        EXPECT_EQ(upstream.accepted, 0);
    });
    EXPECT_THROW(HttpClient({.maxConnections = 0}), std::invalid_argument);
    EXPECT_THROW(HttpClient({.replyTimeout = 0s}), std::invalid_argument);
}

TEST(HttpClientRequest, AnErrorSaysWhetherAnyOfItWasSent) {
    inFiber([] {
        const HttpClient client{{.replyTimeout = 20ms}};
        const DeadPort dead;
        int calls = 0;
        const std::error_code refused =
            errorOf(client.send({.method = "PUT", .url = dead.url(), .body = sourceOf("a", 1, &calls)}));
        EXPECT_EQ(refused, std::errc::connection_refused);
        EXPECT_EQ(refused.message(), std::make_error_code(std::errc::connection_refused).message());
        EXPECT_FALSE(requestWasSent(refused));
        EXPECT_EQ(calls, 0);

        const ScriptedUpstream silent{[](UpstreamEnd& end) { (void)readUpTo(end.stream); }};
        const std::error_code late = errorOf(client.get(silent.url()));
        EXPECT_EQ(late, std::errc::timed_out);
        EXPECT_TRUE(requestWasSent(late));

        // The source fails with the error of another request, which was not sent.
        const HttpBodySource relaying{.read = [&](std::span<char>) -> Result<std::size_t> { return failure(refused); }};
        const std::error_code relayed = errorOf(client.send({.method = "PUT", .url = silent.url(), .body = relaying}));
        EXPECT_EQ(relayed, std::errc::connection_refused);
        EXPECT_TRUE(requestWasSent(relayed));
    });
}

TEST(HttpClientReply, FollowsTheFramingOfRfc9112) {
    inFiber([] {
        const std::string interim =
            "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nContent-Length: 9\r\n\r\n";
        EXPECT_EQ(outcomeOfReply(interim + "HTTP/1.1 404 No\r\nContent-Length: 2, 2\r\n\r\nno"), "404 no");
        EXPECT_EQ(
            outcomeOfReply(
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n1;a=b\r\nx\r\n2\r\nyz\r\n0\r\nT: v\r\n\r\n"),
            "200 xyz");
        EXPECT_EQ(outcomeOfReply("\r\n" + std::string{okReply}), "200 ok");
        EXPECT_EQ(outcomeOfReply("HTTP/1.0 200\nA:b\n\nuntil the close"), "200 until the close");
        EXPECT_EQ(outcomeOfReply("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", "HEAD"), "200 ");
        EXPECT_EQ(outcomeOfReply("HTTP/1.1 204 \r\nContent-Length: 5\r\n\r\n"), "204 ");
        EXPECT_EQ(outcomeOfReply("HTTP/1.1 304 \r\nTransfer-Encoding: chunked\r\n\r\n"), "304 ");
    });
}

TEST(HttpClientReply, ThatIsCutAnywhereNeverLooksWhole) {
    inFiber([] {
        for (const std::string_view whole :
             {okReply, std::string_view{"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"}}) {
            for (std::size_t length = 0; length < whole.size(); ++length)
                EXPECT_THAT(outcomeOfReply(std::string{whole.substr(0, length)}), EndsWith(endedTooSoon)) << length;
        }

        const ScriptedUpstream resetting{[](UpstreamEnd& end) {
            end.answer("HTTP/1.0 200 OK\r\n\r\npart");
            end.reset();
        }};
        HttpReply reply = HttpClient{}.get(resetting.url()).value();
        EXPECT_EQ(errorOf(reply.readAll(100)), std::errc::connection_reset);
        std::array<char, 10> buffer{};
        EXPECT_EQ(errorOf(reply.read(buffer)), std::errc::connection_reset);
    });
}

TEST(HttpClientReply, ThatIsMalformedOrTooLargeIsAnError) {
    inFiber([] {
        const std::string ok = "HTTP/1.1 200 OK\r\n";
        for (const std::string& reply : std::initializer_list<std::string>{
                 "SSH-2.0-Server\r\n", "HTTP/2 200\r\n\r\n", "HTTP/1.1 20\r\n\r\n", "HTTP/1.1 2000\r\n\r\n",
                 "HTTP/1.1 600 x\r\n\r\n", "HTTP/1.1 -10 x\r\n\r\n", "HTTP/1.1 101 Switching\r\n\r\n",
                 ok + "No colon\r\n\r\n", ok + "A : b\r\n\r\n", ok + "A: b\r\n folded: c\r\n\r\n",
                 ok + "A: b\rC: d\r\n\r\n", ok + "Content-Length: -1\r\n\r\n", ok + "Content-Length:\r\n\r\n",
                 ok + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
                 ok + "Content-Length: 99999999999999999999\r\n\r\n",
                 ok + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
                 ok + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
                 ok + "Transfer-Encoding: chunked\r\n\r\nzz\r\n"}) {
            EXPECT_THAT(outcomeOfReply(reply), HasSubstr("not well-formed")) << reply;
        }
        std::string interims;
        while (interims.size() < 256) interims += "HTTP/1.1 102 Processing\r\n\r\n";
        for (const std::string& reply : {ok + std::string(300, 'a'), interims,
                                         ok + "Transfer-Encoding: chunked\r\n\r\n0\r\nT: " + std::string(300, 'a')})
            EXPECT_THAT(outcomeOfReply(reply), HasSubstr("maxHeaderBytes")) << reply;
    });
}

TEST(HttpClientReply, IsReadAsItComesAndReadAllNeverGivesOnlyItsEnd) {
    inFiber([] {
        Semaphore mayGoOn{0};
        const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
            end.answer("HTTP/1.1 200 OK\r\nSet-Cookie: a\r\nset-cookie:  b \r\nContent-Length: 3\r\n\r\n");
            for (const char* piece : {"a", "b", "c"}) {
                mayGoOn.acquire().value();
                end.say(piece);
            }
        }};
        HttpReply reply = HttpClient{}.get(upstream.url()).value(); // which outlives its client
        EXPECT_EQ(headersOf(reply), "Set-Cookie=a;set-cookie=b;");
        EXPECT_EQ(reply.header("SET-COOKIE"), "a");
        EXPECT_EQ(errorOf(reply.readAll(2)), HttpError::ReplyTooLarge);

        std::array<char, 10> buffer{};
        EXPECT_EQ(reply.tryRead(buffer).value(), std::nullopt);
        EXPECT_EQ(errorOf(reply.read(buffer, 1ms)), std::errc::timed_out);
        mayGoOn.release();
        EXPECT_TRUE(waitAny({reply}));
        EXPECT_EQ(reply.tryRead(buffer).value(), 1U);

        mayGoOn.release();
        EXPECT_TRUE(waitAny({reply}));
        EXPECT_EQ(errorOf(reply.readAll(2, 1ms)), std::errc::timed_out);
        mayGoOn.release();
        EXPECT_EQ(errorOf(reply.readAll(2)), std::errc::timed_out);
    });
}

TEST(HttpClientReply, TheDeadlineOfReadAllHoldsAgainstAFastServerAndSparesWhatHasArrived) {
    inFiber([] {
        // Such chunks are written much faster than they are read, so the reader never has to wait.
        const ScriptedUpstream fast{[](UpstreamEnd& end) {
            end.answer("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
            std::string chunks;
            for (int i = 0; i < 10'000; ++i) chunks += "1\r\nx\r\n";
            ASSERT_TRUE(end.stream.inner().setOptions({.sendBufferSize = 100'000}));
            while (end.stream.inner().writeAll(chunks)) continue;
        }};
        const HttpClient client;
        HttpReply endless = client.get(fast.url()).value();
        EXPECT_TRUE(waitAny({endless}));
        EXPECT_EQ(errorOf(endless.readAll(10'000'000, 0s)), std::errc::timed_out);

        const ScriptedUpstream brief{answerAllWithOk};
        EXPECT_EQ(client.get(brief.url())->readAll(10, 0s), "ok");
        EXPECT_FALSE(requestWasSent(errorOf(client.get(brief.url(), 0s))));
    });
}

// ---- Uploads

HttpBodySource endlessSource() {
    return {.read = [](std::span<char> buffer) -> Result<std::size_t> {
        std::ranges::fill(buffer, 'x');
        return buffer.size();
    }};
}

HttpBodySource stuckSource() {
    return {.read = [](std::span<char>) -> Result<std::size_t> {
        waitForEver();
        return 0;
    }};
}

TEST(HttpClientUpload, HearsAnEarlyRefusal) {
    inFiber([] {
        const std::string large(30'000'000, 'x');
        for (const bool closes : {false, true}) {
            const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
                end.answer("HTTP/1.1 413 No\r\nContent-Length: 2\r\n\r\nno");
                if (!closes) waitForEver();
            }};
            const HttpClient client;
            using Body = decltype(HttpClientRequest::body);
            for (const Body& body : std::initializer_list<Body>{large, endlessSource(), stuckSource()}) {
                HttpReply reply = client.send({.method = "PUT", .url = upstream.url(), .body = body}).value();
                EXPECT_FALSE(reply.uploadIsComplete());
                EXPECT_EQ(summaryOf(std::move(reply)), "413 no");
            }
            EXPECT_EQ(upstream.accepted, 3);
        }
    });
}

TEST(HttpClientUpload, GoesOnAfterAnInterimReplyOrAnEarlySuccess) {
    inFiber([] {
        const std::string large = patterned(10'000'000);
        for (const std::string_view first :
             {std::string_view{"HTTP/1.1 100 Continue\r\n\r\n"}, okReply.substr(0, okReply.size() - 1), okReply}) {
            bool gotAll = false;
            const ScriptedUpstream upstream{[&](UpstreamEnd& end) {
                end.answer(first);
                gotAll = readUpTo(end.stream, large.size()) == large;
                end.say(okReply.starts_with(first) ? okReply.substr(first.size()) : okReply);
            }};
            HttpReply reply = HttpClient{}.send({.method = "PUT", .url = upstream.url(), .body = large}).value();
            EXPECT_TRUE(reply.uploadIsComplete());
            EXPECT_EQ(summaryOf(std::move(reply)), "200 ok");
            waitUntil([&] { return gotAll; });
        }
    });
}

TEST(HttpClientUpload, EndsIfTheServerTakesNoMoreAfterItsSuccessOrEchoesTooMuch) {
    inFiber([] {
        const ScriptedUpstream deaf{[](UpstreamEnd& end) {
            end.answer(okReply);
            waitForEver();
        }};
        EXPECT_EQ(summaryOf(HttpClient{}.send({.method = "PUT", .url = deaf.url(), .body = endlessSource()})),
                  "200 ok");

        const ScriptedUpstream echoing{[](UpstreamEnd& end) {
            end.answer("HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n");
            for (std::string piece = "x"; !piece.empty(); piece = readUpTo(end.stream, 10'000)) end.say(piece);
        }};
        EXPECT_EQ(summaryOf(HttpClient{}.send({.method = "PUT", .url = echoing.url(), .body = endlessSource()})),
                  "200 cut: " + endedTooSoon);
    });
}

TEST(HttpClientUpload, AReplyThatEndsBecauseTheUploadWasCutIsNotWhole) {
    inFiber([] {
        const ScriptedUpstream echoing{[](UpstreamEnd& end) {
            end.answer("HTTP/1.1 200 OK\r\n\r\n");
            for (std::string piece = "x"; !piece.empty(); piece = readUpTo(end.stream, 10'000)) end.say(piece);
        }};
        HttpReply reply = HttpClient{}.send({.method = "PUT", .url = echoing.url(), .body = endlessSource()}).value();
        EXPECT_EQ(errorOf(reply.readAll(SIZE_MAX)), HttpError::UploadCutShort);
    });
}

TEST(HttpClientUpload, TheReplysTimeoutSparesAServerThatStillTakesTheBody) {
    ManualClock clock;
    inFiber(
        [&] {
            // The client's kernel takes all of the body at once, and the server's little of it.
            const std::string body(150'000, 'x');
            TcpListener listener = TcpListener::listen(loopback()).value();
            ASSERT_TRUE(detail::setOption(listener.fd(), SOL_SOCKET, SO_RCVBUF, 4096));
            const HttpClient client{
                {.writeTimeout = Duration::max(), .replyTimeout = 1s, .connectTo = listener.localAddress()}};
            auto sending =
                spawn([&] { return summaryOf(client.send({.method = "PUT", .url = "http://h", .body = body})); });
            UpstreamEnd end{BufferedStream{listener.accept().value()}, 0};
            end.readHead();
            for (int part = 0; part < 3; ++part) {
                EXPECT_EQ(readUpTo(end.stream, body.size() / 3).size(), body.size() / 3);
                settle();
                if (part < 2) clock.advance(1s);
                settle();
            }
            end.say(okReply);
            EXPECT_EQ(sending.join(), "200 ok");
        },
        {.clock = &clock});
}

TEST(HttpClientUpload, ASlowSourceIsNotTakenForAServerThatHasStopped) {
    inFiber([] {
        const ScriptedUpstream accepting{[](UpstreamEnd& end) {
            end.answer(okReply);
            EXPECT_EQ(readUpTo(end.stream, 1), "x");
        }};
        const auto readLate = [](std::span<char> buffer) -> Result<std::size_t> {
            sleepFor(1200ms);
            buffer[0] = 'x';
            return 1;
        };
        const HttpBodySource slow{.read = readLate, .length = 1};
        EXPECT_TRUE(HttpClient{}.send({.method = "PUT", .url = accepting.url(), .body = slow})->uploadIsComplete());
    });
}

TEST(HttpClientUpload, EndsAtTheDeadlineAFailureOrACancellationWithoutItsLastChunk) {
    inFiber([] {
        const ScriptedUpstream upstream{[](UpstreamEnd& end) {
            end.readHead();
            std::array<char, 4096> buffer{};
            while (const std::size_t count = end.stream.read(buffer).value_or(0))
                EXPECT_FALSE((std::string_view{buffer.data(), count}.ends_with("0\r\n\r\n")));
        }};
        const auto put = [&](const HttpBodySource& source, Deadline deadline = {}) {
            return HttpClient{}.send({.method = "PUT", .url = upstream.url(), .body = source}, deadline);
        };
        EXPECT_EQ(errorOf(put(stuckSource(), 10ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(put(endlessSource(), 10ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(withTimeout(10ms, [&] { return put(stuckSource()); })), std::errc::timed_out);
        EXPECT_EQ(errorOf(put(sourceOf("ab", 3))), HttpError::InvalidBodySource);
        const auto pretendToEnd = [](std::span<char> buffer) -> Result<std::size_t> {
            try {
                return stuckSource().read(buffer);
            } catch (const Cancelled&) {
                return 0;
            }
        };
        EXPECT_EQ(errorOf(put({.read = pretendToEnd}, 10ms)), std::errc::timed_out);
        const HttpBodySource throwing{
            .read = [](std::span<char>) -> Result<std::size_t> { throw std::runtime_error{"disk"}; }};
        EXPECT_EQ(messageOf([&] { return put(throwing); }), "disk");
        waitUntil([&] { return upstream.open == 0; });

        const ScriptedUpstream deaf{[](UpstreamEnd&) { waitForEver(); }};
        const HttpClient impatient{{.writeTimeout = 10ms}};
        EXPECT_EQ(errorOf(impatient.send({.method = "PUT", .url = deaf.url(), .body = endlessSource()})),
                  std::errc::timed_out);
    });
}

// ---- Redirects, and TLS

TEST(HttpClientRedirect, IsOptInCountedAndLeavesSecretsBehind) {
    HttpRouter routes;
    routes.any("/go/{status}", [](Request request, HttpResponse& response) {
        response.setStatus(std::stoi(std::string{request.param("status")}));
        return response.addHeader("Location", request.query("to").value_or(request.target())).send("moved");
    });
    routes.any("/show", [](Request request, HttpResponse& response) {
        std::string text = std::string{request.method()} + " " + std::string{request.body()};
        for (const char* name : {"Authorization", "Cookie", "Content-Type", "Other"})
            text += request.header(name).value_or("-");
        return response.send(text);
    });
    onShards(1, [&] {
        const HttpServer first{loopback(), routes};
        const HttpServer second{loopback(), routes};
        const std::string base = "http://" + first.localAddress().toString();
        const HttpClient client{{.maxConnectionsPerHost = 1, .maxRedirects = 2}};
        const auto follow = [&](const char* method, const std::string& path,
                                const decltype(HttpClientRequest::body)& body = "body") {
            const std::vector<HttpField> headers{
                {"authorization", "A"}, {"Cookie", "C"}, {"Content-Type", "T"}, {"Other", "O"}};
            return summaryOf(
                client.send({.method = method, .url = base + "/go/" + path, .headers = headers, .body = body}));
        };
        EXPECT_EQ(summaryOf(HttpClient{}.get(base + "/go/302?to=/show")), "302 moved");
        EXPECT_EQ(client.get(base + "/go/302?to=301?to=../show")->redirectedTo(), base + "/show");
        EXPECT_EQ(follow("POST", "302?to=/show"), "200 GET AC-O");
        EXPECT_EQ(follow("PUT", "301?to=/show"), "200 PUT bodyACTO");
        EXPECT_EQ(follow("PUT", "303?to=/show", sourceOf("body")), "200 GET AC-O");
        EXPECT_EQ(follow("POST", "307?to=//" + second.localAddress().toString() + "/show"), "200 POST body--TO");
        EXPECT_EQ(follow("POST", "308?to=/show", sourceOf("body")), "308 moved");
        EXPECT_EQ(errorOf(client.get(base + "/go/302")), HttpError::TooManyRedirects);
        EXPECT_EQ(errorOf(client.get(base + "/go/302?to=file:///etc/hostname")), HttpError::InvalidRedirect);

        const HttpClient overIpv6{{.maxRedirects = 1, .connectTo = first.localAddress()}};
        HttpReply same = overIpv6.send({.url = "http://[::1]:8/go/302?to=/show", .headers = {{"Cookie", "C"}}}).value();
        EXPECT_EQ(same.redirectedTo(), "http://[::1]:8/show");
        EXPECT_EQ(summaryOf(std::move(same)), "200 GET -C--");

        const DeadPort dead;
        EXPECT_TRUE(requestWasSent(errorOf(client.get(base + "/go/302?to=" + dead.url()))));
    });
}

#ifdef PINWHEEL_TLS
TEST(HttpClientTls, ChecksTheServerAndShowsItsOwnCertificate) {
    const Certificate certificate;
    const TlsContext serverContext =
        TlsContext::serverWith({.certificates = {{certificate.file(), certificate.keyFile()}},
                                .clientCaFile = certificate.file(),
                                .clientCertificateOptional = true});
    HttpRouter routes;
    routes.get("/", [](Request request, HttpResponse& response) {
        EXPECT_TRUE(request.isSecure());
        return response.send(request.peerIdentity().value_or(TlsContext::Identity{}).commonName + "@" +
                             std::string{request.serverName()});
    });
    routes.post("/", checkedHandler(echoInPieces), {.streamBody = true});
    routes.get("/poll", [](Request, HttpResponse&) { waitForEver(); }, {.cancelOnDisconnect = true});
    onShards(1, [&] {
        const HttpServer server{loopback(), routes, {.tls = serverContext}};
        const std::string url = "https://" + server.localAddress().toString();
        const HttpClient known{{.tls = TlsContext::client({.caFile = certificate.file(),
                                                           .certificateFile = certificate.file(),
                                                           .keyFile = certificate.keyFile()})}};
        const std::string large = patterned(1'000'000);
        EXPECT_EQ(summaryOf(known.get(url)), "200 test@");
        EXPECT_TRUE(summaryOf(known.send({.method = "POST", .url = url, .body = sourceOf(large)})) == "200 " + large);
        EXPECT_EQ(server.connections()[0], 1U);
        EXPECT_EQ(errorOf(known.get(url + "/poll", 20ms)), std::errc::timed_out);
        waitUntil([&] { return server.connections()[0] == 0; });

        const HttpClient nameless{
            {.tls = TlsContext::client({.caFile = certificate.file()}), .connectTo = server.localAddress()}};
        EXPECT_EQ(summaryOf(nameless.get("https://LOCALHOST")), "200 @localhost");
        EXPECT_THAT(summaryOf(nameless.get("https://other.invalid")), HasSubstr("hostname mismatch"));
        const std::error_code untrusted = errorOf(HttpClient{}.get(url));
        EXPECT_THAT(untrusted.message(), HasSubstr("self-signed"));
        EXPECT_FALSE(requestWasSent(untrusted));
    });
}
#endif

} // namespace
} // namespace pinwheel::test
