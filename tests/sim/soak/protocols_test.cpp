// WebSocket with Broadcast, and HTTP/2, under short reads, delays, resets and drains.

#include "soak.hpp"

#include <clients/http2_client.hpp>
#include <net/http_replies.hpp>

#include <http/web_sockets.hpp>

#include <map>

namespace pinwheel::test {
namespace {

/// Says its lines, and listens until the socket ends. Counts what it hears in `heardInAll`.
void takePart(Simulation& sim, WebSocket& socket, char name, int lines, int& heardInAll) {
    const Fiber<void> speaking = spawn([&] {
        for (int line = 0; line < lines; ++line) {
            dawdle(sim);
            if (oneIn(sim, 3) && !socket.ping("p")) return;
            const std::string padding(oneIn(sim, 8) ? sim.random(70'000) : 0, ' ');
            if (!socket.send(name + std::to_string(line) + padding)) return;
        }
    });
    std::map<char, int> nextLines;
    while (const Result<WebSocketMessage> message = socket.receive()) {
        const char speaker = message->data.at(0);
        check(sim, speaker != name, "a member has heard itself");
        check(sim, std::stoi(message->data.substr(1)) == nextLines[speaker]++, "a line is missing, or out of order");
        ++heardInAll;
    }
}

TEST_P(Soak, ARoomKeepsEachSpeakersOrderAndADrainClosesWith1001) {
    soak([](Simulation& sim, unsigned shards) {
        Runtime{randomRuntime(sim, shards)}.run([&] {
            constexpr int lines = 4;
            const std::string names = "abc";
            ServerOptions options = randomServer(sim);
            options.maxConnections = ServerOptions{}.maxConnections;
            HttpServer server{loopback(), HttpRouter{}.get("/{name}", checkedHandler(Rooms{})), {.server = options}};
            std::vector<WebSocket> sockets;
            for (std::size_t i = 0; i < names.size(); ++i)
                sockets.push_back(connectWebSocket({}, "ws://" + server.localAddress().toString() + "/room").value());

            const bool resets = maybeInjectResets(sim);
            int heardInAll = 0;
            Scope members;
            for (std::size_t i = 0; i < names.size(); ++i) {
                members.spawn([&, i] {
                    takePart(sim, sockets[i], names[i], lines, heardInAll);
                    check(sim, resets || sockets[i].closeCode() == 1001, "the drain has given another code");
                });
            }
            const bool drainsEarly = oneIn(sim, 3);
            sleepFor(drainsEarly ? randomDelay(sim, 10ms) : 3s);
            check(sim, resets || drainsEarly || heardInAll == 3 * 2 * lines, "a line is lost");
            server.stop();
            members.join().value();
            checkAllClosed(sim, server);
        });
    });
}

TEST_P(Soak, EachStreamOfHttp2IsWholeOrLooksCutAndNoHandlerOutlastsTheDrain) {
    soak([](Simulation& sim, unsigned shards) {
        Runtime{randomRuntime(sim, shards)}.run([&] {
            const auto echoSlowly = [&](Request request, HttpResponse& response) -> Result<void> {
                std::array<char, 20'000> buffer{};
                while (const std::size_t count = PINWHEEL_TRY(request.read(buffer))) {
                    PINWHEEL_TRY(response.write({buffer.data(), count}));
                    dawdle(sim);
                }
                return {};
            };
            HttpRouter routes;
            routes.post("/0", checkedHandler(echoSlowly), {.group = randomGroup(sim)});
            routes.post("/1", checkedHandler(echoSlowly), {.streamBody = true, .cancelOnDisconnect = true});
            const auto streams = static_cast<std::uint32_t>(3 + sim.random(3));
            HttpServer server{
                loopback(), routes, {.server = randomServer(sim), .http2 = true, .maxConcurrentStreams = streams}};
            Http2Client client{detail::Transport{TcpStream::connect(server.localAddress()).value()},
                               oneIn(sim, 2) ? 5000U : 65535U};
            const bool resets = maybeInjectResets(sim);
            const bool drainsEarly = oneIn(sim, 3);

            const auto callOnce = [&] {
                const std::string body = patterned(1 + sim.random(oneIn(sim, 4) ? 100'000 : 100));
                const std::unique_ptr<HttpCall> call =
                    client.begin({"POST", "/" + std::to_string(sim.random(2)), {}, body.size()});
                const Fiber<void> upload = spawn([&] { (void)call->write(body); });
                if (oneIn(sim, 4)) return dawdle(sim); // and resets the stream
                const HttpAnswer& answer = call->awaitEnd();
                const bool isWhole = answer.end == HttpAnswer::End::Whole;
                check(sim, isWhole ? answer.body == body : body.starts_with(answer.body), "an echo is wrong");
                check(sim, isWhole || resets || drainsEarly, "a stream is cut short");
            };
            Scope callers;
            for (int caller = 0; caller < 3; ++caller) {
                callers.spawn([&] {
                    callOnce();
                    sleepFor(randomDelay(sim, 400ms)); // in which the connection may park
                    callOnce();
                });
            }
            if (drainsEarly) {
                sleepFor(randomDelay(sim, 20ms));
                server.stop(randomDelay(sim, 100ms));
            }
            callers.join().value();
            server.stop();
            checkAllClosed(sim, server);
        });
    });
}

} // namespace
} // namespace pinwheel::test
