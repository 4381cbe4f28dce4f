// Clients call two back ends through the example proxy, while connections reset, go stale and are given up.

#include "soak.hpp"

#include <proxy/proxy.hpp>

#include <map>

namespace pinwheel::test {
namespace {

/// What all the hosts of one run have done.
struct ProxyLedger {
    std::map<std::string, int> starts; ///< How often a back end has begun each request.
    int running = 0;
};

[[nodiscard]] std::string bodyFor(std::string_view id, std::size_t size) { return std::string{id} + patterned(size); }

/// Checks a request's body, and answers with the same one: whole, in pieces of a known length, in chunks, or cut short.
Result<void> serveBehindProxy(Simulation& sim, ProxyLedger& ledger, const HttpRequest& request,
                              HttpResponse& response) {
    const int starts = ++ledger.starts[std::string{request.param("id")}];
    check(sim, starts == 1 || request.method() == "GET", "a POST has arrived twice");
    ++ledger.running;
    const AtExit ended{[&] { --ledger.running; }};
    const std::string body = bodyFor(request.param("id"), std::stoul(std::string{request.param("size")}));
    const std::string_view received = PINWHEEL_TRY(request.readAll());
    check(sim, request.method() == "GET" || received == body, "a request's body is wrong, or was cut and looks whole");

    if (request.query("poll")) waitForEver();
    dawdle(sim);
    const bool isCut = request.query("cut").has_value();
    if (!isCut && oneIn(sim, 3)) return response.send(body);
    if (oneIn(sim, 2)) response.setContentLength(body.size());
    const std::size_t half = body.size() / 2;
    PINWHEEL_TRY(response.write(body.substr(0, half)));
    PINWHEEL_TRY(response.flush());
    dawdle(sim);
    if (isCut) response.abort();
    return response.write(body.substr(half));
}

/// A host that serves `makeRoutes()` on port 80 for as long as this lives. It listens once it is made.
class HttpHost {
public:
    HttpHost(Simulation& sim, const std::string& name, unsigned shards, std::function<HttpRouter()> makeRoutes,
             const HttpOptions& options)
        : host_{sim.host(name, [this, runtime = randomRuntime(sim, shards), makeRoutes, options] {
              const auto serve = [&] {
                  const HttpServer server{anyHost(80), makeRoutes(), options};
                  isListening_.setValue();
                  waitForEver();
              };
              (void)codeOf([&] { Runtime{runtime}.run(serve); }); // the crash ends it
          })} {
        isListening_.future().receive().value();
    }
    ~HttpHost() {
        const CancelShield shield;
        host_.crash();
    }

private:
    Promise<void> isListening_;
    const SimulatedHost host_;
};

/// Makes one request of a random kind, and checks what comes of it.
void callThroughProxy(Simulation& sim, const HttpClient& client, ProxyLedger& ledger, const std::string& id,
                      bool resets) {
    const std::size_t size = oneIn(sim, 6) ? 40'000 : 20;
    const std::string body = bodyFor(id, size);
    const bool isCut = oneIn(sim, 6);
    const bool isPoll = !isCut && oneIn(sim, 6);
    const std::string url =
        "http://proxy/" + id + "/" + std::to_string(size) + (isCut ? "?cut" : "") + (isPoll ? "?poll" : "");

    std::string_view unsent = body;
    const auto readSome = [&](std::span<char> buffer) -> Result<std::size_t> {
        dawdle(sim);
        const std::size_t count =
            unsent.copy(buffer.data(), std::min<std::size_t>(buffer.size(), 1 + sim.random(size)));
        unsent.remove_prefix(count);
        return count;
    };
    HttpClientRequest request{.url = url};
    if (oneIn(sim, 2)) {
        request.method = "POST";
        request.body = body;
        if (oneIn(sim, 2)) request.body = HttpBodySource{.read = readSome};
    }

    Result<HttpReply> reply = client.send(request, isPoll ? Deadline{randomDelay(sim, 50ms)} : Deadline{});
    if (!reply && !requestWasSent(reply.error())) {
        sleepFor(1s);
        check(sim, !ledger.starts.contains(id) && unsent.size() == body.size(), "an unsent request has arrived");
    }
    const Result<std::string> received = reply ? reply->readAll(SIZE_MAX) : failure(reply.error());
    const bool isWhole = received && reply->status() == 200;
    check(sim, !isWhole || (*received == body && !isCut), "a reply is wrong, or was cut and looks whole");
    check(sim, !reply || reply->status() == 200 || reply->status() == 502, "the status is neither 200 nor 502");
    check(sim, isWhole || resets || isCut || isPoll || request.method == "POST", "a GET failed on a sound network");
}

TEST_P(Soak, Proxy) {
    soak([](Simulation& sim, unsigned shards) {
        ProxyLedger ledger;
        const auto backEndRoutes = [&] {
            const auto serve = [&](const HttpRequest& request, HttpResponse& response) {
                return serveBehindProxy(sim, ledger, request, response);
            };
            return HttpRouter{}.any("/{id}/{size}", checkedHandler(serve),
                                    {.streamBody = true, .cancelOnDisconnect = true});
        };
        const auto proxyRoutes = [&] {
            return proxy::routes(
                {.upstreams = {"http://one", "http://two"}, .connectionsPerUpstream = 1 + sim.random(3)});
        };
        // Servers close idle connections at about the time that the next request comes.
        const HttpOptions hasty{.idleTimeout = 10ms + randomDelay(sim, 10ms)};
        const HttpHost one{sim, "one", 1, backEndRoutes, hasty};
        const HttpHost two{sim, "two", 1, backEndRoutes, hasty};
        const HttpHost front{sim,
                             "proxy",
                             shards,
                             proxyRoutes,
                             {.idleTimeout = hasty.idleTimeout, .server = {.group = randomGroup(sim)}}};
        const bool resets = oneIn(sim, 2);
        if (resets) sim.setFaults({.connectionResets = 0.02});

        inFiber([&] {
            const HttpClient client{{.maxConnections = 1 + sim.random(4)}};
            Scope callers;
            for (int caller = 0; caller < 4; ++caller) {
                callers.spawn([&, caller] {
                    for (int round = 0; round < 3; ++round) {
                        sleepFor(Duration{sim.random(20'000'000)});
                        callThroughProxy(sim, client, ledger, std::to_string(caller) + "-" + std::to_string(round),
                                         resets);
                    }
                });
            }
            callers.join().value();
            sleepFor(1s);
        });
        check(sim, ledger.running == 0, "a back end still works for a client that has left");
    });
}

} // namespace
} // namespace pinwheel::test
