#include "http_visitor.hpp"

#include <kv/session.hpp>

#include <map>

namespace pinwheel::test {
namespace {

constexpr ServerOptions adaptive{.balancing = Balancing::Adaptive};

/// `count` connections that are all on shard 0 of two.
std::vector<Visitor> visitorsOfOneShard(const ServerHost& server, int count, const Security& security = {}) {
    std::vector<Visitor> visitors = visitorsOf(server, 2 * count, security);
    std::erase_if(visitors, [](Visitor& visitor) { return visitor.get("/0/a").value().shard() != 0; });
    EXPECT_EQ(visitors.size(), count);
    return visitors;
}

/// Each sends `depth` requests at a time, and checks the order of the answers. Gives how many end on each shard.
std::map<unsigned, int> keepBusy(std::span<Visitor> visitors, const std::string& prefix, Duration length, int depth = 1,
                                 Duration pause = {}) {
    std::map<unsigned, int> shards;
    const Clock::time_point end = now() + length;
    withEach(visitors, [&](Visitor& visitor) {
        unsigned shard = 0;
        for (int sent = 0; now() < end; sent += depth) {
            std::string requests;
            for (int i = 0; i < depth; ++i) requests += requestFor(prefix + '/' + std::to_string(sent + i));
            visitor.send(requests).value();
            for (int i = 0; i < depth; ++i) {
                const Visitor::Answer answer = visitor.receive().value();
                EXPECT_EQ(answer.tag(), std::to_string(sent + i));
                shard = answer.shard();
            }
            sleepFor(pause);
        }
        ++shards[shard];
    });
    return shards;
}

std::uint64_t movesOf(const ServerHost& server) { return server.total(&ShardUtilization::connectionsMoved); }

TEST(Adaptive, SpreadsBusyConnectionsWithTheirPipelinedInputAndThenStops) {
    for (const Security& security : Security::all()) {
        // If pipelines that take turns are charged for each other's work, about one seed in ten moves 2 or 6.
        const VisitedServer visited{.http = {.tls = security.server, .server = adaptive}, .seeds = sanitized ? 1 : 30};
        visited.visit([&](const ServerHost& server) {
            std::vector<Visitor> visitors = visitorsOfOneShard(server, 8, security);
            EXPECT_THAT(keepBusy(visitors, "/4000", 1500ms, 3)[1], testing::AnyOf(3, 4, 5));
            const std::uint64_t moves = movesOf(server);
            EXPECT_THAT(moves, testing::AnyOf(3, 4, 5));
            keepBusy(visitors, "/4000", 1s, 3);
            EXPECT_EQ(movesOf(server), moves);
            EXPECT_EQ(server.total(&ShardUtilization::connections), 8);
        });
    }
}

TEST(Adaptive, MovesNothingUnderEvenOrLightLoadNorOneHeavyConnection) {
    VisitedServer{.http = {.server = adaptive}}.visit([](const ServerHost& server) {
        std::vector<Visitor> even = visitorsOf(server, 8);
        keepBusy(even, "/10000", 2s);
        even.clear();
        sleepFor(1s);
        std::vector<Visitor> skewed = visitorsOfOneShard(server, 4);
        keepBusy(skewed, "/5000", 2s, 1, 45ms);
        keepBusy(std::span{skewed}.first(1), "/10000", 2s);
        EXPECT_EQ(movesOf(server), 0);
    });
}

TEST(Adaptive, MovesTheLightConnectionsAwayFromAHeavyOne) {
    VisitedServer{.http = {.server = adaptive}}.visit([](const ServerHost& server) {
        std::vector<Visitor> visitors = visitorsOfOneShard(server, 4);
        Fiber<int> heavy = spawn([&] { return keepBusy(std::span{visitors}.first(1), "/20000", 2s)[0]; });
        EXPECT_EQ(keepBusy(std::span{visitors}.subspan(1), "/100", 2s, 1, 10ms)[1], 3);
        EXPECT_EQ(heavy.join(), 1);
        EXPECT_EQ(movesOf(server), 3);
    });
}

TEST(Adaptive, LeavesAConnectionWhoseHandlerKnowsItsFiber) {
    VisitedServer{.http = {.server = adaptive}}.visit([](const ServerHost& server) {
        std::vector<Visitor> visitors = visitorsOfOneShard(server, 4);
        EXPECT_EQ(keepBusy(visitors, "/local/10000", 2s)[0], 4);
    });
}

TEST(Adaptive, MovesNothingToAShardThatIsOutOfFibers) {
    const auto fillShardOne = [] {
        if (thisShard() == 0) return;
        sleepFor(100ms);
        Scope sleepers;
        for (int i = 0; i < 56; ++i) sleepers.spawn(waitForEver);
        sleepers.join().value();
    };
    const VisitedServer setup{.runtime = {.shards = 2, .reactor = {.maxFibers = 64}},
                              .http = {.server = adaptive},
                              .alongside = fillShardOne};
    setup.visit([](const ServerHost& server) {
        std::vector<Visitor> visitors = visitorsOfOneShard(server, 4);
        EXPECT_EQ(keepBusy(visitors, "/10000", 2s)[0], 4);
    });
}

void computeInBackground() {
    runIn(SchedulingGroup{"background", 10}, [] {
        for (;;) {
            holdShard(1ms);
            maybeYield();
        }
    });
}

TEST(Adaptive, SeesPastBackgroundWork) {
    VisitedServer{.http = {.server = adaptive}, .alongside = computeInBackground}.visit([](const ServerHost& server) {
        std::vector<Visitor> visitors = visitorsOfOneShard(server, 8);
        EXPECT_GE(keepBusy(visitors, "/4000", 1500ms)[1], 3);
    });
}

TEST(Adaptive, CountsTheWorkOfARouteThatHasItsOwnGroup) {
    expectAllPass(1, [](Simulation& sim) {
        const ServerHost server{sim, {.shards = 2}, [](ServerHost& self) {
                                    HttpRouter reports;
                                    const auto report = [](const HttpRequest& request, HttpResponse& response) {
                                        holdShard(10ms);
                                        return response.send(std::string{request.param("tag")} + '@' +
                                                             std::to_string(thisShard()));
                                    };
                                    reports.get("/{tag}", report, {.group = SchedulingGroup{"reports", 10}});
                                    const HttpRouter routes = workRoutes().mount("/reports", reports);
                                    const HttpServer http{anyHost(serverPort), routes, {.server = adaptive}};
                                    self.awaitSignal();
                                }};
        inFiber([&] {
            std::vector<Visitor> visitors = visitorsOfOneShard(server, 4);
            EXPECT_THAT(keepBusy(visitors, "/reports", 2s)[1], testing::AnyOf(1, 2));
        });
    });
}

TEST(LeastBusy, TakesNoBackgroundWorkForLoad) {
    const auto loadShards = [] {
        if (thisShard() == 1) computeInBackground();
        for (;;) {
            holdShard(6ms);
            sleepFor(4ms);
        }
    };
    VisitedServer{.http = {.server = {.balancing = Balancing::LeastBusy}}, .alongside = loadShards}.visit(
        [](const ServerHost& server) {
            for (int i = 0; i < 5; ++i) {
                sleepFor(300ms);
                EXPECT_EQ(Visitor::connect(server.address()).value().get("/0/a").value().shard(), 1);
            }
        });
}

TEST(Adaptive, CarriedStateFollowsAMoveAndEndsWithItsConnection) {
    expectAllPass(5, [](Simulation&) {
        onShards(2, [] {
            const auto token = std::make_shared<int>();
            const auto moveThenEcho = [&](TcpStream stream) {
                if (stream.carriedState().has_value()) {
                    echo(std::move(stream));
                    return;
                }
                stream.carriedState() = token;
                stream.moveTo(1 - thisShard()).value();
            };
            const TcpServer server{loopback(), moveThenEcho, adaptive};
            TcpStream client = TcpStream::connect(server.localAddress()).value();
            EXPECT_TRUE(echoes(client));
            EXPECT_EQ(token.use_count(), 2);
            client.close();
            sleepFor(1s);
            EXPECT_EQ(token.use_count(), 1);
        });
    });
}

TEST(Adaptive, AKeyValueClientKeepsItsIdItsNameAndItsProtocol) {
    kv::useHashSecret({1, 2});
    expectAllPass(2, [](Simulation& sim) {
        const ServerHost server{sim, {.shards = 2}, [](ServerHost& self) {
                                    const Sharded<kv::BlockCache> caches;
                                    const Sharded<kv::Store> stores;
                                    const auto serve = [&](TcpStream stream) {
                                        kv::Session{std::move(stream), stores}.run();
                                    };
                                    const TcpServer tcp{anyHost(serverPort), serve, adaptive};
                                    const Fiber<void> load = spawn([] {
                                        for (;;) {
                                            holdShard(1ms);
                                            yield();
                                        }
                                    });
                                    self.awaitSignal();
                                }};
        inFiber([&] {
            BufferedStream client{TcpStream::connect(server.address()).value()};
            const auto ask = [&](std::string_view commands) {
                client.writeAll(std::string{commands} + "PING\r\n").value();
                return std::string{client.readUntil("+PONG\r\n", 1000).value()};
            };
            (void)ask("HELLO 3 SETNAME ada\r\n");
            const std::string question = "CLIENT ID\r\nCLIENT GETNAME\r\nGET missing\r\n";
            const std::string before = ask(question);
            EXPECT_THAT(before, testing::EndsWith("$3\r\nada\r\n_\r\n"));
            for (int i = 0; i < 100; ++i) {
                EXPECT_EQ(ask(question), before);
                sleepFor(10ms);
            }
            EXPECT_EQ(movesOf(server), 1);
        });
    });
}

} // namespace
} // namespace pinwheel::test
