// What the client sends, and where to.

#include "http_upstream.hpp"

#include <http/client/url.hpp>
#include <support/certificates.hpp>

namespace pinwheel::test {
namespace {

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
#ifndef PINWHEEL_TLS
    EXPECT_EQ(errorOf(HttpClient::checkUrl("https://a/")), HttpError::BuiltWithoutTls);
#endif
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
    EXPECT_THROW(HttpClient({.maxHeaderBytes = 255}), std::invalid_argument);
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

TEST(HttpClientRequest, GivesUpAConnectThatIsNotAnswered) {
    inFiber([] {
        const SilentListener silent;
        const std::string url = "http://" + silent.localAddress().toString();

        // Every timeout has the same code, the kernel's too. Only the two short ones come before this.
        const Clock::time_point muchLater = now() + 60s;
        const std::error_code byOption = errorOf(HttpClient{{.connectTimeout = 20ms}}.get(url, muchLater));
        EXPECT_EQ(byOption, std::errc::timed_out);
        EXPECT_FALSE(requestWasSent(byOption));

        const std::error_code byDeadline = errorOf(HttpClient{{.connectTimeout = Duration::max()}}.get(url, 20ms));
        EXPECT_EQ(byDeadline, std::errc::timed_out);
        EXPECT_FALSE(requestWasSent(byDeadline));
        EXPECT_LT(now(), muchLater);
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

TEST(HttpClientRedirect, TakesNoCredentialAndNoHostToAnotherOrigin) {
    inFiber([] {
        std::string seen;
        const ScriptedUpstream second{[&](UpstreamEnd& end) {
            seen = end.readHead();
            end.say(okReply);
        }};
        const ScriptedUpstream first{[&](UpstreamEnd& end) {
            end.answer("HTTP/1.1 302 Found\r\nContent-Length: 0\r\nLocation: " + second.url() + "\r\n\r\n");
        }};
        const std::vector<HttpField> headers{
            {"Authorization", "A"}, {"proxy-authorization", "P"}, {"Cookie", "C"}, {"Host", "h"}, {"Other", "O"}};
        EXPECT_EQ(summaryOf(HttpClient{{.maxRedirects = 1}}.send({.url = first.url(), .headers = headers})), "200 ok");
        EXPECT_EQ(seen, "GET / HTTP/1.1\r\nHost: " + second.authority() + "\r\nOther: O\r\n\r\n");
    });
}

#ifdef PINWHEEL_TLS
TEST(HttpClientTls, GivesUpAHandshakeThatIsNotAnswered) {
    inFiber([] {
        const ScriptedUpstream silent{[](UpstreamEnd& end) { (void)readUpTo(end.stream); }};
        const HttpClient client{{.connectTimeout = 20ms, .tls = TlsContext::client()}};
        const std::error_code error = errorOf(client.get("https://" + silent.authority()));
        EXPECT_EQ(error, std::errc::timed_out);
        EXPECT_FALSE(requestWasSent(error));
    });
}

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
