// What only HTTP/2 has: many streams on one connection. tests/programs/test_http2_frames.py has the clients that break
// the rules.

#include "http_replies.hpp"

#ifdef PINWHEEL_TLS
#include "tls_fixture.hpp"
#endif

#include <clients/http2_client.hpp>
#include <http/h2/frame_budget.hpp>

namespace pinwheel::test {
namespace {

struct Http2 : Http {
    Http2() {
        shards = 1;
        routes.get("/held", [this](Request, HttpResponse& response) {
            ++held;
            mayReturn.acquire().value();
            --held;
            return response.send("released");
        });
    }

    /// Runs `body` with a client of a server that has HTTP/2 on.
    void connect(const std::function<void(Http2Client&)>& body, HttpOptions options = {}) {
        options.http2 = true;
        serve(
            [&] {
                Http2Client client{server->localAddress()};
                body(client);
            },
            options);
    }

    int held = 0;
    Semaphore mayReturn{0};
};

const std::string http2Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

TEST_F(Http2, IsOffUnlessAskedForAndBeginsOnlyAConnection) {
    serve([&] { EXPECT_THAT(ask(http2Preface), StartsWith("HTTP/1.1 505")); });
    serve([&] { EXPECT_THAT(ask(rootRequest + http2Preface), HasSubstr("rootHTTP/1.1 505")); }, {.http2 = true});
    EXPECT_THAT(messageOf([&] { serve([] {}, {.maxConcurrentStreams = 0}); }), HasSubstr("maxConcurrentStreams is 0"));
}

TEST(Http2Frames, AreCountedWhereverTheirBytesAreSplit) {
    using namespace std::string_literals;
    const std::string bytes = http2Preface + "\0\0\0\4\0\0\0\0\0"s + "\0\1\2\0\0\0\0\0\1"s + std::string(258, '\0') +
                              "\0\0\1\xee\0\0\0\0\0x"s;
    for (std::size_t split = 0; split <= bytes.size(); ++split) {
        detail::FrameCounter counter;
        const std::int64_t first = counter.count(bytes.substr(0, split));
        EXPECT_EQ(first + counter.count(bytes.substr(split)), 3) << split;
    }
}

TEST_F(Http2, EachStreamHasAFiberAndItsOwnLocals) {
    routes.get("/local", [](Request, HttpResponse& response) {
        static FiberLocal<int> visits;
        return response.send(std::to_string(++*visits));
    });
    connect([&](Http2Client& client) {
        const std::unique_ptr<HttpCall> slow = client.begin({.target = "/held"});
        EXPECT_EQ(client.get("/local").body, "1");
        EXPECT_EQ(client.get("/local").body, "1");
        mayReturn.release();
        EXPECT_EQ(slow->awaitEnd().summary(), "200 released");
    });
}

TEST_F(Http2, CookiesAreJoinedAndHeadersOfHttp1AreLeftOut) {
    routes.get("/cookies", [](Request request, HttpResponse& response) {
        response.addHeader("Keep-Alive", "5").addHeader("Upgrade", "x").addHeader("X-Mixed", " a ");
        return response.send(*request.header("Cookie"), "");
    });
    connect([&](Http2Client& client) {
        const Fields headers{{"cookie", "a=1"}, {"other", "x"}, {"cookie", "b=2"}};
        const HttpAnswer answer = client.begin({.target = "/cookies", .headers = headers})->awaitEnd();
        EXPECT_EQ(answer.summary(), "200 a=1; b=2");
        EXPECT_EQ(answer.headerList(), "x-mixed=a;");
        EXPECT_EQ(client.begin({.headers = {{"host", "other"}}})->awaitEnd().status, 400);
    });
}

TEST_F(Http2, AResetIsAGoneClientAndCostsOnlyItsStream) {
    bool hasBegun = false;
    std::error_code afterReset;
    routes.get("/poll", [&](Request request, HttpResponse& response) {
        hasBegun = true;
        request.disconnected().wait().value();
        afterReset = errorOf(response.send("late"));
    });
    connect([&](Http2Client& client) {
        std::unique_ptr<HttpCall> poll = client.begin({.target = "/poll"});
        waitUntil([&] { return hasBegun; });
        poll.reset();
        waitUntil([&] { return afterReset == std::errc::connection_reset; });
        EXPECT_EQ(client.get("/").summary(), "200 root");
    });
}

TEST_F(Http2, AStreamCountsUntilItsHandlerHasEndedAndResetsAreStillHeard) {
    connect(
        [&](Http2Client& client) {
            for (int round = 0; round < 20; ++round) {
                const std::unique_ptr<HttpCall> abandoned = client.begin({.target = "/held"});
                sleepFor(1ms);
                waitUntil([&] { return held == std::min(round + 1, 3); });
            }
            const std::unique_ptr<HttpCall> waiting = client.begin({});
            sleepFor(5ms);
            EXPECT_EQ(held, 3);
            mayReturn.release();
            EXPECT_EQ(waiting->awaitEnd().summary(), "200 root");
            EXPECT_EQ(held, 2); // those that were reset while they waited have never run
            mayReturn.release(2);
        },
        {.maxConcurrentStreams = 3});
}

TEST_F(Http2, BodiesThatAreUnreadOrDiscardedHoldUpNoOther) {
    routes.post("/stuck", [](Request, HttpResponse&) { waitForEver(); },
                {.streamBody = true, .cancelOnDisconnect = true});
    const std::string window(65535, 'x');
    const std::string large = patterned(3'000'000);
    connect([&](Http2Client& client) {
        std::vector<std::unique_ptr<HttpCall>> stuck;
        for (int i = 0; i < 40; ++i) { // more than the connection's window, each way
            stuck.push_back(client.begin({"POST", "/stuck", {}, std::nullopt}));
            EXPECT_TRUE(stuck.back()->write(window));
            const std::unique_ptr<HttpCall> refused = client.begin({"POST", "/nowhere", {}, std::nullopt});
            (void)refused->write(window);
            EXPECT_EQ(refused->awaitEnd().status, 404);
            EXPECT_FALSE(refused->write(large)); // the server has asked for no more
        }
        const std::unique_ptr<HttpCall> upload = client.begin({"POST", "/echo", {}, large.size()});
        EXPECT_TRUE(upload->write(large));
        EXPECT_TRUE(upload->awaitEnd().body == large);
    });
}

TEST_F(Http2, AnEndlessResponseKeepsNoOtherWaiting) {
    const std::string large = patterned(500'000);
    routes.get("/large", saying(large));
    serve(
        [&] {
            Http2Client client{detail::Transport{send("")}, 1U << 30U};
            const std::unique_ptr<HttpCall> endless =
                client.begin({.target = "/endless", .headers = {{"priority", "u=0"}}});
            endless->awaitHead();
            EXPECT_TRUE(client.get("/large").body == large);
        },
        {.http2 = true});
}

TEST_F(Http2, AShortResponseThatTheClientNeverTakesTimesOutToo) {
    serve(
        [&] {
            Http2Client client{detail::Transport{send("")}, 0};
            EXPECT_EQ(client.get("/").summary(), "200 cut");
            EXPECT_EQ(client.get("/empty").summary(), "204 ");
        },
        {.writeTimeout = 50ms, .http2 = true});
}

TEST_F(Http2, AResponseThatJustFillsItsWindowEndsWithNoFurtherRoom) {
    routes.get("/exact", saying(std::string(30'000, 'x')));
    serve(
        [&] {
            Http2Client client{detail::Transport{send("")}, 30'000};
            const std::unique_ptr<HttpCall> call = client.begin({.target = "/exact"});
            // Only a call that is awaited gives the server more room.
            waitUntil([&] { return call->soFar().end == HttpAnswer::End::Whole; });
        },
        {.http2 = true});
}

TEST_F(Http2, CloseConnectionAndADrainSendGoAwayAndLetOtherStreamsFinish) {
    for (const bool drains : {false, true}) {
        connect([&](Http2Client& client) {
            const std::unique_ptr<HttpCall> slow = client.begin({.target = "/held"});
            waitUntil([&] { return held == 1; });
            const Fiber<void> stopping = spawn([&] { drains ? server->stop() : void(client.get("/last")); });
            waitUntil([&] { return !client.goAways().empty(); });
            EXPECT_THAT(client.goAways(), ElementsAre(drains ? 1 : 3));
            mayReturn.release();
            EXPECT_EQ(slow->awaitEnd().summary(), "200 released");
            client.awaitClose();
        });
    }
}

TEST_F(Http2, WithAGraceADrainAnnouncesItselfFirst) {
    connect(
        [&](Http2Client& client) {
            const std::unique_ptr<HttpCall> slow = client.begin({.target = "/held"});
            waitUntil([&] { return held == 1; });
            const Fiber<void> stopping = spawn([&] { server->stop(); });
            waitUntil([&] { return client.goAways().size() == 2; });
            EXPECT_THAT(client.goAways(), ElementsAre(INT32_MAX, 1));
            mayReturn.release();
            EXPECT_EQ(slow->awaitEnd().summary(), "200 released");
        },
        {.server = {.drainGrace = 1min}});
}

TEST_F(Http2, ASilentConnectionHoldsNoFiberAndClosesAtItsTimeout) {
    serve(
        [&] {
            const std::uint64_t before = detail::liveFiberCount();
            Http2Client client{server->localAddress()};
            for (int round = 0; round < 2; ++round) {
                EXPECT_EQ(client.get("/").summary(), "200 root");
                waitUntil([&] { return detail::liveFiberCount() == before + 1; }); // the client's
            }
        },
        {.http2 = true});
    connect(
        [&](Http2Client& client) {
            client.awaitClose();
            EXPECT_LE(client.goAways().size(), 1U);
        },
        {.idleTimeout = 150ms});
}

TEST_F(Http2, APrefaceOrAHeadThatStaysIncompleteEndsTheConnection) {
    using namespace std::string_literals;
    const std::string settings = "\0\0\0\4\0\0\0\0\0"s;
    const std::string partOfHead = "\0\0\1\1\0\0\0\0\1\x82"s;
    const std::string goAwayWithNoError = "\0\0\x08\7\0\0\0\0\0"s;
    serve(
        [&] {
            for (const std::string& sent : {http2Preface, http2Preface + settings + partOfHead}) {
                TcpStream client = send(sent);
                EXPECT_THAT(readUpTo(client), HasSubstr(goAwayWithNoError));
            }
        },
        {.headerTimeout = 50ms, .idleTimeout = Duration::max(), .http2 = true});
}

#ifdef PINWHEEL_TLS
TEST_F(Http2, IsChosenByAlpnOnlyOnAServerThatHasItOn) {
    const Certificate certificate;
    const TlsContext shared = TlsContext::server(certificate.file(), certificate.keyFile());
    const TlsContext offering = TlsContext::client({.caFile = certificate.file()});
    const std::string_view protocols = "\10http/1.1\2h2";
    SSL_CTX_set_alpn_protos(offering.native(), reinterpret_cast<const unsigned char*>(protocols.data()), 12);
    routes.get("/name", [](Request request, HttpResponse& response) { return response.send(request.serverName()); });

    serve(
        [&] {
            Http2Client client{detail::Transport{TlsStream::connect(send(""), offering, "localhost").value()}};
            EXPECT_EQ(client.get("/name").summary(), "200 localhost");

            const TlsContext plain = TlsContext::client({.caFile = certificate.file()});
            TlsStream unasked = TlsStream::connect(send(""), plain, "localhost").value();
            EXPECT_TRUE(unasked.writeAll(http2Preface));
            EXPECT_EQ(readUpTo(unasked, 12), "HTTP/1.1 505");
        },
        {.tls = shared, .http2 = true});
    serve(
        [&] {
            const TlsStream stream = TlsStream::connect(send(""), offering, "localhost").value();
            EXPECT_FALSE(detail::StreamAccess::hasAgreedOnHttp2(stream));
        },
        {.tls = shared});
}
#endif

} // namespace
} // namespace pinwheel::test
