#include "http_visitor.hpp"

#include <map>

namespace pinwheel::test {
namespace {

const RuntimeOptions oneShard{.shards = 1};

struct Tally {
    int inTime = 0; ///< 200 within 100 ms.
    int late = 0;
    int refused = 0;
};

/// Sends a request after each `interval` for a second, whatever the server does. Each has a new connection, unless
/// there are `visitors`.
Tally offer(const ServerHost& server, const std::string& path, Duration interval, std::span<Visitor> visitors = {}) {
    Tally tally;
    const auto ask = [&](std::size_t number) {
        const Clock::time_point start = now();
        const Visitor::Answer answer =
            (visitors.empty() ? Visitor::connect(server.address()).value().get(path) : visitors[number].get(path))
                .value();
        if (answer.status() == 200) {
            ++(now() - start <= 100ms ? tally.inTime : tally.late);
            return;
        }
        EXPECT_EQ(answer.status(), 503);
        EXPECT_THAT(answer.head, HasSubstr("\r\nRetry-After: 1"));
        ++tally.refused;
    };
    Scope requests;
    const Clock::time_point start = now();
    for (int number = 0; number < 1s / interval; ++number) {
        sleepUntil(start + number * interval);
        requests.spawn([&, number] { ask(static_cast<std::size_t>(number)); });
    }
    requests.join().value();
    return tally;
}

TEST(Shedding, KeepsMostOfTheCapacityInTimeAtTwiceTheCapacity) {
    int pastMiddleware = 0;
    VisitedServer setup{.runtime = oneShard, .http = {.shedding = true}, .seeds = 1};
    setup.routes.use([&](const HttpRequest&, HttpResponse&, HttpNext next) {
        ++pastMiddleware;
        next();
    });
    setup.visit([&](const ServerHost& server) {
        std::vector<Visitor> parked = visitorsOf(server, 400);
        sleepFor(1s);
        const Tally kept = offer(server, "/5000/a", 2500us, parked);
        sleepFor(1s);
        const Tally fresh = offer(server, "/5000/a", 2500us);
        EXPECT_GT(kept.inTime, 170);
        EXPECT_GT(fresh.inTime, 170);
        EXPECT_EQ(server.total(&ShardUtilization::requestsShed), kept.refused + fresh.refused);
        EXPECT_EQ(pastMiddleware, 800 - kept.refused - fresh.refused);
    });
}

TEST(Shedding, IsOffUnlessAskedForAndSparesAnExemptRoute) {
    VisitedServer{.runtime = oneShard, .seeds = 1}.visit(
        [](const ServerHost& server) { EXPECT_EQ(offer(server, "/20000/a", 10ms).refused, 0); });
    VisitedServer{.runtime = oneShard, .http = {.shedding = true}, .seeds = 1}.visit([](const ServerHost& server) {
        EXPECT_EQ(offer(server, "/exempt/20000/a", 10ms).refused, 0);
        EXPECT_EQ(server.total(&ShardUtilization::requestsShed), 0);
    });
}

TEST(Shedding, JudgesARouteByTheQueueOfItsOwnGroup) {
    VisitedServer setup{.runtime = oneShard, .http = {.shedding = true}, .seeds = 1};
    const auto report = [](const HttpRequest&, HttpResponse&) { holdShard(5ms); };
    setup.routes.get("/report", report, {.group = SchedulingGroup{"reports", 20}});
    setup.visit([](const ServerHost& server) {
        Fiber<Tally> others = spawn([&] { return offer(server, "/0/a", 10ms); });
        const Tally reports = offer(server, "/report", 2500us);
        EXPECT_GT(reports.inTime, 150);
        EXPECT_GT(reports.refused, 150);
        EXPECT_EQ(others.join().refused, 0);
    });
}

TEST(Shedding, RefusesBeforeTheBodyAndOverTls) {
    for (const Security& security : Security::all()) {
        VisitedServer{.runtime = oneShard, .http = {.tls = security.server, .shedding = true}, .seeds = 1}.visit(
            [&](const ServerHost& server) {
                std::vector<Visitor> visitors = visitorsOf(server, 31, security);
                Visitor& uploader = visitors.back();
                const Fiber<void> load = spawn([&] {
                    withEach(std::span{visitors}.first(30), [](Visitor& visitor) {
                        for (;;) visitor.get("/exempt/5000/a").value();
                    });
                });
                sleepFor(1s);
                uploader.send("PUT /0/a HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n")
                    .value();
                EXPECT_EQ(uploader.receive().value().status(), 503);
            });
    }
}

TEST(Shedding, RefusesNothingAfterAPauseNorBehindAClientsOwnRequests) {
    VisitedServer{.runtime = oneShard, .http = {.shedding = true}}.visit([](const ServerHost& server) {
        const Fiber<void> pause = spawn([&] {
            sleepFor(200ms);
            EXPECT_TRUE(Visitor::connect(server.address()).value().get("/300000/a"));
        });
        const Tally tally = offer(server, "/3500/a", 5ms);
        EXPECT_GT(tally.late, 0);
        EXPECT_EQ(tally.refused, 0);

        Visitor pipeliner = Visitor::connect(server.address()).value();
        for (int i = 0; i < 30; ++i) {
            pipeliner.send(requestFor("/sleep/50000/a")).value();
            sleepFor(20ms);
        }
        for (int i = 0; i < 30; ++i) EXPECT_EQ(pipeliner.receive().value().status(), 200);
    });
}

TEST(Shedding, ATcpHandlerGetsTheSameJudgementOverTcpAndUnixSockets) {
    const auto serve = [](TcpStream stream) {
        if (readUpTo(stream, 1).empty()) return;
        const bool refuses = stream.shouldShed();
        if (!refuses) holdShard(5ms);
        (void)stream.writeAll(refuses ? "n" : "y");
    };
    for (const char* address : {"127.0.0.1:80", "unix:@shedding"}) {
        expectAllPass(1, [&](Simulation& sim) {
            Runtime{oneShard}.run([&] {
                const TcpServer server{Address::parse(address).value(), serve, {.shedding = true}};
                std::map<std::string, std::uint64_t> answers;
                Promise<void> done;
                const SimulatedThread clients = sim.thread([&] {
                    inFiber([&] {
                        Scope requests;
                        for (int i = 0; i < 400; ++i) {
                            requests.spawn([&] {
                                TcpStream stream = TcpStream::connect(server.localAddress()).value();
                                stream.writeAll("?").value();
                                ++answers[readUpTo(stream, 1)];
                            });
                            sleepFor(2500us);
                        }
                        requests.join().value();
                    });
                    done.setValue();
                });
                done.future().receive().value();
                EXPECT_THAT(answers["n"], testing::AllOf(testing::Gt(100), testing::Lt(230))) << address;
                EXPECT_EQ(theRuntime().utilization().shards[0].requestsShed, answers["n"]);
            });
        });
    }
}

} // namespace
} // namespace pinwheel::test
