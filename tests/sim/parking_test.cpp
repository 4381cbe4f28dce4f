#include "http_visitor.hpp"

namespace pinwheel::test {
namespace {

TEST(Parking, ASilentConnectionHoldsNoFiberAndIsStillServed) {
    for (const Security& security : Security::all()) {
        VisitedServer{.http = {.tls = security.server}}.visit([&](const ServerHost& server) {
            sleepFor(10ms);
            const std::uint64_t fibersAtRest = server.fiberCount();
            std::vector<Visitor> visitors = visitorsOf(server, 4, security);
            TcpStream neverSpoke = TcpStream::connect(server.address()).value();
            for (int round = 0; round < 2; ++round) {
                for (Visitor& visitor : visitors) EXPECT_EQ(visitor.get("/0/a").value().tag(), "a");
                EXPECT_GE(server.fiberCount(), fibersAtRest + 4);
                sleepFor(200ms);
                EXPECT_EQ(server.fiberCount(), fibersAtRest);
                EXPECT_EQ(server.total(&ShardUtilization::connections), 5);
            }
            EXPECT_EQ(Visitor::over(std::move(neverSpoke), security).value().get("/0/b").value().tag(), "b");

            visitors.clear();
            sleepFor(50ms);
            EXPECT_EQ(server.total(&ShardUtilization::connections), 0);
        });
    }
}

TEST(Parking, ThenNoShardWakes) {
    VisitedServer{.http = {.server = {.balancing = Balancing::Adaptive}, .shedding = true}}.visit(
        [](const ServerHost& server) {
            std::vector<Visitor> visitors = visitorsOf(server, 4);
            for (Visitor& visitor : visitors) EXPECT_TRUE(visitor.get("/1000/a"));
            sleepFor(2s);
            const Utilization before = server.utilization();
            sleepFor(50s);
            EXPECT_EQ((server.utilization() - before).total.numSleeps, 0);
        });
}

TEST(Parking, AHandlerThatKnowsItsFiberKeepsIt) {
    VisitedServer{}.visit([](const ServerHost& server) {
        sleepFor(10ms);
        const std::uint64_t fibersAtRest = server.fiberCount();
        std::vector<Visitor> visitors = visitorsOf(server, 2);
        EXPECT_TRUE(visitors[0].get("/local/0/a"));
        EXPECT_TRUE(visitors[1].get("/handle/0/a"));
        sleepFor(10s);
        EXPECT_EQ(server.fiberCount(), fibersAtRest + 2);
    });
}

TEST(Parking, KeepsTheIdleDeadlineAndTheCountOfBlankLines) {
    VisitedServer{.http = {.maxHeaderBytes = 256, .idleTimeout = 3s}}.visit([](const ServerHost& server) {
        Visitor dribbler = Visitor::connect(server.address()).value();
        EXPECT_TRUE(dribbler.get("/0/a"));
        sleepFor(2s);
        dribbler.send("\r\n").value();
        EXPECT_THAT(dribbler.awaitClose(), testing::AllOf(testing::Gt(900ms), testing::Lt(1100ms)));

        Visitor flooder = Visitor::connect(server.address()).value();
        for (int i = 0; i < 2; ++i) {
            flooder.send(std::string(200, '\n')).value();
            sleepFor(500ms);
        }
        EXPECT_GE(flooder.receive().value().status(), 400);
    });
}

TEST(Parking, OneThatWakesAtTheLimitOfFibersWaitsForOne) {
    VisitedServer{.runtime = {.shards = 1, .reactor = {.maxFibers = 16}}}.visit([](const ServerHost& server) {
        std::vector<Visitor> visitors;
        for (int i = 0; i < 40; ++i) {
            visitors.push_back(Visitor::connect(server.address()).value());
            sleepFor(150ms);
        }
        withEach(visitors, [](Visitor& visitor) { EXPECT_EQ(visitor.get("/sleep/50000/a").value().status(), 200); });
    });
}

TEST(Parking, ADrainClosesThemAllWithFewFibers) {
    VisitedServer{.runtime = {.shards = 1}, .http = {.server = {.drainTime = 1h}}, .seeds = 1}.visit(
        [](const ServerHost& server) {
            std::vector<Visitor> visitors = visitorsOf(server, 300);
            sleepFor(1s);
            server.host().signal(SIGTERM);
            std::uint64_t mostFibers = 0;
            for (Visitor& visitor : visitors) {
                EXPECT_LT(visitor.awaitClose(), 1s);
                mostFibers = std::max(mostFibers, server.fiberCount());
            }
            EXPECT_LT(mostFibers, 100);
        });
}

} // namespace
} // namespace pinwheel::test
