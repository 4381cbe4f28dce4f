// The HTTP client, its errors, and upgrades.

#include "loopback.hpp"

#include <pinwheel/net/any_stream.hpp>
#include <pinwheel/net/http_client.hpp>
#include <pinwheel/net/http_error.hpp>
#include <pinwheel/net/http_reply.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Client, OptionsSourcesAndReplies) {
    onTwoShards([] {
        HttpRouter routes;
        routes.post("/",
                    [](const HttpRequest& request, HttpResponse& response) { response.send(request.body()).value(); });
        routes.get("/", [](const HttpRequest&, HttpResponse& response) { response.send("new").value(); });
        routes.get("/old", [](const HttpRequest&, HttpResponse& response) {
            response.setStatus(301).addHeader("Location", "/");
        });
        const HttpServer server{anyPort(), routes};
        const HttpClient client{HttpClientOptions{.maxConnectionsPerHost = 2,
                                                  .maxConnections = 2,
                                                  .idleTimeout = 1min,
                                                  .poolTimeout = 1min,
                                                  .connectTimeout = 1min,
                                                  .writeTimeout = 1min,
                                                  .replyTimeout = 1min,
                                                  .maxHeaderBytes = 4096,
                                                  .maxRedirects = 1,
                                                  .tls = std::nullopt,
                                                  .connectTo = server.localAddress()}};

        char nextLetter = 'a';
        const auto giveALetter = [&](std::span<char> buffer) -> std::size_t {
            buffer.front() = nextLetter++;
            return 1;
        };
        const HttpBodySource source{.read = giveALetter, .length = 3};
        const HttpClientRequest request{
            .method = "POST", .url = "http://localhost/", .headers = {{"X-Mine", "yes"}}, .body = source};
        HttpReply reply = client.send(request, 1min).value();
        EXPECT_TRUE(reply.status() == 200 && reply.contentLength() == 3U && reply.uploadIsComplete());
        EXPECT_TRUE(reply.header("content-length") == "3" && !reply.headers().empty());
        std::array<char, 1> one{};
        EXPECT_TRUE(reply.read(one, 1min).value() == 1);
        waitAny({reply}).value();
        EXPECT_TRUE(reply.isReadable() && reply.tryRead(one).value() == 1U);
        EXPECT_TRUE(reply.readPiece(1min).value() == "c");

        reply = client.get("http://localhost/old", 1min).value();
        EXPECT_TRUE(reply.redirectedTo() == "http://localhost/");
        EXPECT_TRUE(reply.readAll(3, 1min).value() == "new");
    });
}

TEST(Client, Errors) {
    using enum HttpError;
    const std::array inOrder{InvalidUrl,     UnsupportedScheme, CredentialsInUrl,  BuiltWithoutTls, InvalidMethod,
                             InvalidHeader,  ReservedHeader,    InvalidBodySource, MalformedReply,  ReplyHeadTooLarge,
                             ReplyTooLarge,  TooManyRedirects,  InvalidRedirect,   PoolIsFull,      UploadCutShort,
                             InvalidUpgrade, UpgradeRefused};
    int number = 0;
    for (const HttpError error : inOrder) EXPECT_TRUE(std::to_underlying(error) == ++number);

    const std::error_code refusal = HttpClient::checkUrl("ftp://localhost/").error();
    EXPECT_TRUE(refusal == UnsupportedScheme && refusal == std::errc::invalid_argument);
    Reactor{}.run([] { EXPECT_FALSE(requestWasSent(HttpClient{}.get("no URL").error())); });
}

TEST(Client, UpgradeToAnyStream) {
    onTwoShards([] {
        HttpRouter routes;
        routes.get("/", [](const HttpRequest& request, HttpResponse& response) {
            AnyStream raw = response.upgrade(request.offeredUpgrades()).value();
            EXPECT_FALSE(raw.draining());
            raw.write("a", 1min).value();
            raw.tryWrite("b").value();
            raw.writeAll("c", 1min).value();
            raw.shutdownWrite(1min).value();
        });
        const HttpServer server{anyPort(), routes};
        const std::string url = "http://" + server.localAddress().toString();

        AnyStream raw;
        raw = HttpClient{}.send({.url = url, .upgrade = "mine"})->takeStream().value();
        std::array<char, 1> one{};
        raw.awaitRequest(1min).value();
        EXPECT_TRUE(raw.isReadable() && raw.tryRead(one).value() == 1U);
        std::string rest;
        while (raw.read(one, 1min).value() != 0) rest += one[0];
        EXPECT_TRUE(rest == "bc");
        raw.close();
    });
}

static_assert(Stream<AnyStream> && std::constructible_from<AnyStream, TcpStream>);
static_assert(std::copyable<HttpClient> && std::movable<HttpReply>);
