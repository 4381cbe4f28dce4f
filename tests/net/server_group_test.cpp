#include <support/driven_time.hpp>
#include <support/sockets.hpp>

namespace pinwheel::test {
namespace {

/// Sends the first letter of the handler's group, and does so again on the next shard if the client asks.
void tellGroup(TcpStream stream) {
    if (!stream.writeAll(currentGroup().name().substr(0, 1))) return;
    if (readUpTo(stream, 1) != ">") return;
    runIn(SchedulingGroup{"visited", 100}, [&] { stream.moveTo((thisShard() + 1) % shardCount()).value(); });
}

/// What four clients, of which some reach each shard, are told before and after a move.
std::string groupsSeenBy(const TcpServer& server) {
    std::string seen;
    for (int i = 0; i < 4; ++i) {
        TcpStream client = TcpStream::connect(server.localAddress()).value();
        seen += readUpTo(client, 1);
        client.writeAll(">").value();
        seen += readUpTo(client, 1);
    }
    return seen;
}

TEST(ServerGroup, IsTheOneThatTheOptionsName) {
    onShards(2, [] {
        for (const Balancing balancing : {Balancing::RoundRobin, Balancing::ReusePort}) {
            const TcpServer server{
                loopback(), tellGroup, {.balancing = balancing, .group = SchedulingGroup{"requests", 500}}};
            EXPECT_EQ(groupsSeenBy(server), "rrrrrrrr");
        }
    });
}

TEST(ServerGroup, IsOtherwiseThatOfItsMaker) {
    onShards(2, [] {
        const TcpServer server = runIn(SchedulingGroup{"uploads", 10}, [] {
            return TcpServer{loopback(), tellGroup, {.balancing = Balancing::RoundRobin}};
        });
        EXPECT_EQ(groupsSeenBy(server), "uuuuuuuu");
    });
}

TEST(ServerGroup, HoldsUpNoStopHoweverDeepItsDebt) {
    RuntimeOptions options = unpinned(1);
    options.reactor = withDrivenCounter();
    Runtime{options}.run([] {
        Duration done{};
        Duration overrun{};
        const Fiber<void> worker = spawn([&] { workForEver(done); });
        Event inDebt;
        const auto runUpDebt = [&](const TcpStream&) {
            for (;;) {
                work(10ms, overrun);
                inDebt.set();
                yield();
            }
        };
        TcpServer server{loopback(), runUpDebt, {.group = SchedulingGroup{"bulk", 1}}};
        const TcpStream client = TcpStream::connect(server.localAddress()).value();
        inDebt.wait().value();
        const Duration before = done;
        server.stop(0s);
        EXPECT_LT(done - before, 100ms); // the debt is a second
    });
}

TEST(ServerGroup, ServesHttpHandlersToo) {
    onShards(2, [] {
        HttpRouter routes;
        routes.get("/",
                   [](const HttpRequest&, HttpResponse& response) { response.send(currentGroup().name()).value(); });
        const HttpServer server{loopback(), routes, {.server = {.group = SchedulingGroup{"requests", 500}}}};
        TcpStream client = TcpStream::connect(server.localAddress()).value();
        client.writeAll("GET / HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n").value();
        EXPECT_THAT(readUpTo(client), testing::EndsWith("\r\n\r\nrequests"));
    });
}

} // namespace
} // namespace pinwheel::test
