// What needs simulated time or exact load: a WebSocket's silence, and how HTTP/2 is balanced and shed.

#include "http_visitor.hpp"

#include <clients/http2_client.hpp>

#include <pinwheel/net/web_socket.hpp>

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
