// What needs simulated time or exact load: silent and slow peers of both protocols, and how HTTP/2 is balanced and
// shed.

#include "http_visitor.hpp"

#include <clients/http2_client.hpp>
#include <net/web_socket_fixture.hpp>

#include <deque>

namespace pinwheel::test {
namespace {

TEST(SimulatedWebSocket, APeerThatAnswersPingsStaysAndOneThatIsCutOffIsDroppedInTime) {
    expectAllPass(3, [](Simulation& sim) {
        std::optional<Clock::time_point> dropped;
        const auto listen = [&](const HttpRequest& request, HttpResponse& response) {
            EXPECT_EQ(errorOf(acceptWebSocket(request, response)->receive()), std::errc::connection_aborted);
            dropped = now();
        };
        const ServerHost server{sim, {.shards = 1}, [&](ServerHost& self) {
                                    const HttpServer serving{anyHost(serverPort), HttpRouter{}.get("/", listen)};
                                    self.awaitSignal();
                                }};
        inFiber([&] {
            const std::string url = "ws://" + server.address().toString();
            WebSocket socket = connectWebSocket({}, url, {}, {.idleTimeout = Duration::max()}).value();
            EXPECT_EQ(errorOf(socket.receive(1h + 1s)), std::errc::timed_out);
            EXPECT_FALSE(dropped);
            const Clock::time_point lastReceived = now();
            sleepFor(2min);
            EXPECT_THAT(dropped.value() - lastReceived, testing::AllOf(testing::Gt(30s), testing::Le(61s)));
        });
    });
}

/// Runs `body` on one simulated shard, beside a server.
void besideServer(const HttpRouter& routes, const HttpOptions& options, const std::function<void(HttpServer&)>& body,
                  const Config& reactor = {}) {
    const auto run = [&](Simulation&) {
        Runtime{{.shards = 1, .reactor = reactor}}.run([&] {
            HttpServer server{loopback(), routes, options};
            body(server);
        });
    };
    expectAllPass(3, run, {.maxNetworkDelay = 100us});
}

/// Passes on all that a client sends, but only 4 KiB of what the server sends each 100 ms.
class SlowLink {
public:
    explicit SlowLink(const HttpServer& server) : toServer_{TcpStream::connect(server.localAddress()).value()} {
        copying_.spawn([this] { copy(client_.server, toServer_, {}); });
        copying_.spawn([this] { copy(toServer_, client_.server, 100ms); });
    }
    [[nodiscard]] TcpStream takeClientsEnd() { return std::move(client_.client); }

private:
    static void copy(TcpStream& from, TcpStream& to, Duration pause) {
        std::array<char, 4096> buffer{};
        while (const std::size_t count = from.read(buffer).value_or(0)) {
            if (!to.writeAll({buffer.data(), count})) break;
            sleepFor(pause * count / buffer.size());
        }
        (void)to.shutdownWrite(); // it may have been reset
    }

    StreamPair client_ = connectedPair();
    TcpStream toServer_;
    Scope copying_;
};

TEST(SimulatedWebSocket, ADrainLosesNoMessageThatIsSlowToBeReceived) {
    int received = 0;
    const auto ponder = [&](const HttpRequest& request, HttpResponse& response) {
        WebSocket socket = acceptWebSocket(request, response).value();
        for (received = 0; socket.receive(); ++received) sleepFor(1s);
        EXPECT_EQ(socket.closeCode(), 1001);
    };
    besideServer(HttpRouter{}.get("/", ponder), {}, [&](HttpServer& server) {
        WebSocket socket = connectWebSocket({}, "ws://" + server.localAddress().toString()).value();
        for (int i = 0; i < 10; ++i) EXPECT_TRUE(socket.send("one of ten"));
        const Fiber<void> answersTheClose = spawn([&] { EXPECT_FALSE(socket.receive()); });
        server.stop();
        EXPECT_EQ(received, 10);
    });
}

TEST(SimulatedWebSocket, ADrainCutsNoMessageThatThePeerIsTaking) {
    constexpr std::size_t size = 1'000'000;
    const auto sendWhileReceiving = [](const HttpRequest& request, HttpResponse& response) {
        WebSocket socket = acceptWebSocket(request, response).value();
        Fiber<void> sender = spawn([&] { EXPECT_TRUE(socket.sendBinary(std::string(size, 'x'))); });
        EXPECT_FALSE(socket.receive());
        sender.join();
    };
    besideServer(HttpRouter{}.get("/ws", sendWhileReceiving), {}, [&](HttpServer& server) {
        SlowLink link{server};
        TcpStream client = link.takeClientsEnd();
        EXPECT_TRUE(client.writeAll(WebSockets::handshakeWith()));
        EXPECT_EQ(readUpTo(client, 1000).size(), 1000U);
        const Fiber<void> drain = spawn([&] { server.stop(); });
        EXPECT_THAT(readUpTo(client).substr(size - 1000), EndsWith("xx" + frameOf(frames::close, bytesOfCode(1001))));
    });
}

TEST(SimulatedHttp2, AClientThatReadsSlowlyAndSteadilyMeetsNoTimeout) {
    const HttpOptions options{.writeTimeout = 3s, .idleTimeout = 3s, .http2 = true};
    for (const std::size_t size : {16'000UL, 40'000UL}) { // the first needs no handler to wait
        besideServer(HttpRouter{}.get("/", saying(std::string(size, 'x'))), options, [&](HttpServer& server) {
            SlowLink link{server};
            Http2Client client{detail::Transport{link.takeClientsEnd()}};
            Scope calls;
            for (int i = 0; i < 20; ++i) calls.spawn([&] { EXPECT_EQ(client.get("/").body.size(), size); });
            calls.join().value();
        });
    }
}

TEST(SimulatedHttp2, ADrainWaitsUntilASlowClientHasItsResponse) {
    const std::string body(400'000, 'x');
    besideServer(HttpRouter{}.get("/", saying(body)), {.http2 = true}, [&](HttpServer& server) {
        SlowLink link{server};
        Http2Client client{detail::Transport{link.takeClientsEnd()}, 1'000'000};
        const std::unique_ptr<HttpCall> call = client.begin({});
        call->awaitHead();
        const Fiber<void> drain = spawn([&] { server.stop(); });
        EXPECT_EQ(call->awaitEnd().body.size(), body.size());
    });
}

TEST(SimulatedHttp2, AStreamThatFoundNoFiberStartsOnceThereIsOne) {
    const auto fillTheShard = [](HttpServer& server) {
        Http2Client client{server.localAddress()};
        const std::unique_ptr<HttpCall> longPoll = client.begin({.target = "/sleep/60000000/a"});
        sleepFor(10ms);
        Scope crowd;
        while (detail::liveFiberCount() < 60) crowd.spawn([] { sleepFor(1s); });
        const Clock::time_point start = now();
        EXPECT_EQ(client.get("/0/a").status, 200);
        EXPECT_THAT(now() - start, testing::AllOf(testing::Gt(900ms), testing::Lt(2s)));
    };
    besideServer(workRoutes(), {.http2 = true}, fillTheShard, {.maxFibers = 64});
}

TEST(SimulatedHttp2, AHeadThatHasBegunOutlastsTheIdleTimeout) {
    using namespace std::string_literals;
    besideServer(workRoutes(), {.idleTimeout = 1s, .http2 = true}, [](HttpServer& server) {
        TcpStream client = TcpStream::connect(server.localAddress()).value();
        EXPECT_TRUE(client.writeAll("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"s));
        sleepFor(800ms);
        EXPECT_TRUE(client.writeAll("\0\0\6\1\5\0\0\0\1\x82"s)); // GET
        sleepFor(800ms);
        EXPECT_TRUE(client.writeAll("\x86\x84\1\1h")); // http, /, and the authority
        EXPECT_THAT(readUpTo(client), HasSubstr("not found"));
    });
}

TEST(SimulatedHttp2, AConnectionMovesWithItsStateWhenItHasNoStream) {
    VisitedServer{.http = {.server = {.balancing = Balancing::Adaptive}, .http2 = true}}.visit(
        [](const ServerHost& server) {
            std::deque<Http2Client> clients;
            Scope callers;
            for (int i = 0; i < 16; ++i) (void)clients.emplace_back(server.address()).get("/0/a");
            int movedClients = 0;
            for (Http2Client& client : clients) {
                if (client.get("/0/a").body != "a@0") continue;
                callers.spawn([&] {
                    std::string answer;
                    for (const Deadline end = 1500ms; now() < end.when();) answer = client.get("/4000/a").summary();
                    EXPECT_THAT(answer, testing::StartsWith("200 a@"));
                    movedClients += answer.ends_with("@1") ? 1 : 0;
                });
            }
            callers.join().value();
            EXPECT_THAT(movedClients, testing::AnyOf(3, 4, 5));
            EXPECT_EQ(server.total(&ShardUtilization::connections), 16);
        });
}

TEST(SimulatedHttp2, TheStreamsOfOneConnectionAreShedUnderOverloadOnly) {
    const auto refusalsAtOneIn = [](const ServerHost& server, Duration interval) {
        Http2Client client{server.address()};
        int refused = 0;
        Scope requests;
        for (int number = 0; number < 1s / interval; ++number) {
            sleepFor(interval);
            requests.spawn([&] { refused += client.get("/5000/a").status == 503 ? 1 : 0; });
        }
        requests.join().value();
        return refused;
    };
    VisitedServer{.runtime = {.shards = 1}, .http = {.shedding = true, .http2 = true}, .seeds = 1}.visit(
        [&](const ServerHost& server) {
            EXPECT_EQ(refusalsAtOneIn(server, 7ms), 0);
            const int refused = refusalsAtOneIn(server, 2500us);
            EXPECT_THAT(refused, testing::AllOf(testing::Gt(100), testing::Lt(250)));
            EXPECT_EQ(server.total(&ShardUtilization::requestsShed), refused);
        });
}

} // namespace
} // namespace pinwheel::test
