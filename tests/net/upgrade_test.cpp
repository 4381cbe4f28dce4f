// A 101 hands the connection over, on the server and in the client.

#include "http_replies.hpp"

#include <support/certificates.hpp>

namespace pinwheel::test {
namespace {

struct Upgrade : Http {
    Upgrade() {
        shards = 1;
        routes.any("/raw", checkedHandler(echoAfterUpgrade), {.streamBody = true, .cancelOnDisconnect = true});
    }

    /// Echoes until the end of the input, and then says "end".
    static Result<void> echoAfterUpgrade(Request /*request*/, HttpResponse& response) {
        AnyStream raw = PINWHEEL_TRY(response.addHeader("Extra", "1").upgrade("echo/1"));
        std::array<char, 100> buffer{};
        while (const std::size_t count = PINWHEEL_TRY(raw.read(buffer)))
            PINWHEEL_TRY(raw.writeAll({buffer.data(), count}));
        sleepFor(1ms); // a cancellation would show here
        return raw.writeAll("end");
    }

    const std::string offer = "Host: h\r\nConnection: keep-alive, UPGRADE\r\nUpgrade: other, Echo/1\r\n";
};

TEST_F(Upgrade, GivesTheBytesThatCameWithTheRequestAfterEarlierResponses) {
    serve([&] {
        EXPECT_EQ(ask(rootRequest + "GET /raw HTTP/1.1\r\n" + offer + "\r\n" + rootRequest),
                  rootResponse + "HTTP/1.1 101 Switching Protocols\r\nExtra: 1\r\nUpgrade: echo/1\r\n" +
                      "Connection: Upgrade\r\n\r\n" + rootRequest + "end");
    });
}

TEST_F(Upgrade, ARequestThatDoesNotOfferItGets426AndIsNoFaultOfTheServers) {
    // `ask` half-closes, which would cancel the fixture's route, and its answer with it.
    routes = HttpRouter{}.any("/raw", checkedHandler(echoAfterUpgrade), {.streamBody = true});
    serve([&] {
        for (const std::string& head : {
                 "GET /raw HTTP/1.0\r\n" + offer + "\r\n",
                 "POST /raw HTTP/1.1\r\n" + offer + "Content-Length: 1\r\n\r\nx",
                 std::string{"GET /raw HTTP/1.1\r\nHost: h\r\nUpgrade: echo/1\r\n\r\n"},
                 std::string{"GET /raw HTTP/1.1\r\nHost: h\r\nConnection: upgrade\r\nUpgrade: echo\r\n\r\n"},
             }) {
            EXPECT_THAT(ask(head), testing::AllOf(StartsWith("HTTP/1.1 426"), HasSubstr("Upgrade: echo/1"))) << head;
        }
    });
    inFiber([&] { EXPECT_EQ(callRoutes(routes, {.url = "/raw", .upgrade = "echo/1"})->status(), 426); });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST_F(Upgrade, MiddlewareStillKnowsTheClientAndTheStreamMayOutliveTheHandler) {
    std::string seen;
    AnyStream kept;
    routes.use([&](Request request, HttpResponse& response, HttpNext next) {
        next();
        EXPECT_FALSE(request.draining());
        EXPECT_THROW(response.setStatus(200), std::logic_error);
        EXPECT_TRUE(response.finish());
        seen = std::to_string(response.status()) + " " + request.peerAddress().toString();
    });
    routes.get("/keep", [&](Request, HttpResponse& response) { kept = response.upgrade("echo/1").value(); });
    serve([&] {
        TcpStream closed = send("GET /raw HTTP/1.1\r\n" + offer + "\r\n");
        const std::string expected = "101 " + closed.localAddress().toString();
        EXPECT_THAT(answers(std::move(closed)), EndsWith("end"));
        EXPECT_EQ(seen, expected);

        TcpStream open = send("GET /keep HTTP/1.1\r\n" + offer + "\r\n");
        waitUntil([&] { return seen != expected && server->connections()[0] == 0; });
        EXPECT_TRUE(kept.writeAll("still here"));
        kept = {};
        EXPECT_THAT(readUpTo(open), EndsWith("still here"));
    });
}

TEST_F(Upgrade, TheClientTakesTheStreamWithOrWithoutTlsAndItLeavesThePool) {
    const auto visit = [&](const std::string& origin, HttpClientOptions options) {
        options.maxConnections = 1;
        options.connectTo = server->localAddress();
        const HttpClient client{options};
        HttpReply reply = client.send({.url = origin + "/raw", .upgrade = "echo/1"}).value();
        EXPECT_EQ(reply.status(), 101);
        EXPECT_EQ(reply.readAll(10), "");
        AnyStream raw = reply.takeStream().value();
        EXPECT_EQ(errorOf(reply.takeStream()), Error::Closed);
        EXPECT_TRUE(echoes(raw));

        HttpReply refusal = client.send({.url = origin + "/", .upgrade = "echo/1"}).value();
        EXPECT_EQ(errorOf(refusal.takeStream()), HttpError::UpgradeRefused);
        EXPECT_EQ(refusal.readAll(10), "root");
        EXPECT_EQ(errorOf(client.send({.url = origin, .body = "x", .upgrade = "a"})), HttpError::InvalidUpgrade);
        EXPECT_EQ(errorOf(client.send({.url = origin, .upgrade = "a\r\nb: c"})), HttpError::InvalidUpgrade);
    };
    serve([&] { visit("http://localhost", {}); });
#ifdef PINWHEEL_TLS
    const Certificate certificate;
    serve([&] { visit("https://localhost", {.tls = TlsContext::client({.caFile = certificate.file()})}); },
          {.tls = TlsContext::server(certificate.file(), certificate.keyFile())});
#endif
}

} // namespace
} // namespace pinwheel::test
