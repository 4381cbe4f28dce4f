#include "http_visitor.hpp"
#include "soak.hpp"

#include <fmt/format.h>

#include <iostream>
#include <set>

namespace pinwheel::test {
namespace {

/// What the clients of one run have seen, and what the server has done.
struct MoveBooks {
    std::set<std::string> handled;
    std::set<std::string> answered;
    bool aClientLeftEarly = false;
    bool aClientWasDropped = false;
};

/// Pipelines requests, which it splits anywhere, until `end`. Now and then it pauses for long enough to be parked, or
/// leaves with requests unanswered.
void visitUntil(Simulation& sim, Visitor& visitor, int number, Clock::time_point end, MoveBooks& books) {
    const auto converse = [&]() -> Result<void> {
        for (int round = 0; now() < end; ++round) {
            std::vector<std::string> tags(1 + sim.random(3));
            std::string requests;
            for (std::size_t i = 0; i < tags.size(); ++i) {
                tags[i] = fmt::format("{}-{}-{}", number, round, i);
                requests += requestFor("/2000/" + tags[i]);
            }
            const std::size_t split = sim.random(requests.size());
            PINWHEEL_TRY(visitor.send(requests.substr(0, split)));
            dawdle(sim);
            PINWHEEL_TRY(visitor.send(requests.substr(split)));
            if (oneIn(sim, 100)) {
                books.aClientLeftEarly = true;
                return {};
            }
            for (const std::string& tag : tags) {
                const Visitor::Answer answer = PINWHEEL_TRY(visitor.receive());
                check(sim, answer.tag() == tag, "a move lost, repeated or reordered a request");
                books.answered.insert(tag);
            }
            sleepFor(oneIn(sim, 10) ? 90ms + randomDelay(sim, 40ms) : randomDelay(sim, 30ms));
        }
        return {};
    };
    if (!converse()) books.aClientWasDropped = true;
}

/// A fiber that keeps every other shard hot has their connections move, at about the time when the server stops.
TEST_P(Soak, AdaptiveMoves) {
    const std::vector<Security> securities = Security::all();
    std::uint64_t moves = 0;
    soak([&](Simulation& sim, unsigned shards) {
        const Security& security = securities[oneIn(sim, 4) ? securities.size() - 1 : 0];
        const bool resets = oneIn(sim, 4);
        const bool stopsEarly = !oneIn(sim, 4);
        const bool isHurried = oneIn(sim, 3);
        MoveBooks books;

        const auto serve = [&](ServerHost& self) {
            HttpRouter routes = workRoutes();
            routes.use([&](const HttpRequest& request, HttpResponse&, HttpNext next) {
                check(sim, books.handled.emplace(request.param("tag")).second, "a request was handled twice");
                next();
            });
            ServerOptions options = randomServer(sim);
            options.balancing = Balancing::Adaptive;
            options.maxConnections = SIZE_MAX;
            HttpServer http{anyHost(serverPort), routes, {.tls = security.server, .server = options}};
            const Fiber<void> heat = spawn(*options.group, [] {
                invokeOnAll([] {
                    while (thisShard() % 2 == 0 && thisShard() < 8) {
                        holdShard(5ms);
                        yield();
                    }
                });
            });
            self.awaitSignal();
            if (isHurried && oneIn(sim, 2)) shutdown();
            http.stop(isHurried ? randomDelay(sim, 10ms) : 10s);
            if (isCancelled()) return;
            checkAllClosed(sim, http);
            check(sim, self.total(&ShardUtilization::connections) == 0, "the gauge of connections is wrong");
        };
        const ServerHost server{sim, randomRuntime(sim, shards), serve};

        inFiber([&] {
            std::vector<Visitor> visitors = visitorsOf(server, 8, security);
            if (resets) sim.setFaults({.connectionResets = 0.002});
            const Clock::time_point end = now() + 700ms;
            Scope clients;
            for (int number = 0; Visitor & visitor : visitors) {
                clients.spawn([&, number] {
                    Visitor own = std::move(visitor);
                    visitUntil(sim, own, number, end, books);
                });
                ++number;
            }
            (void)clients.join(stopsEarly ? 300ms + Duration{sim.random(300'000'000)} : 1h);
            server.host().signal(SIGTERM);
            clients.join().value();
        });
        check(sim, server.host().join(1min).has_value(), "the server did not end");
        check(sim, resets || stopsEarly || !books.aClientWasDropped, "a connection was dropped");
        const bool mayLoseAnswers = resets || isHurried || books.aClientLeftEarly;
        check(sim, mayLoseAnswers || books.answered == books.handled, "a request was handled, but its answer was lost");
        moves += server.total(&ShardUtilization::connectionsMoved);
    });
    if (GetParam() == 2) {
        EXPECT_GT(moves, 0); // the others have too few seeds to be sure of one
    }
    std::cout << moves << " connections moved\n";
}

} // namespace
} // namespace pinwheel::test
