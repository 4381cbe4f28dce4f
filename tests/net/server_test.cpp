#include <support/sockets.hpp>

#include <atomic>
#include <numeric>
#include <set>

namespace pinwheel::test {
namespace {

TcpStream connectTo(const TcpServer& server) { return TcpStream::connect(server.localAddress()).value(); }

std::size_t openOn(const TcpServer& server) {
    const std::vector<std::size_t> counts = server.connections();
    return std::accumulate(counts.begin(), counts.end(), std::size_t{0});
}

void sayShardThenEcho(TcpStream stream) {
    if (stream.writeAll(std::to_string(thisShard()))) echo(std::move(stream));
}

TEST(TcpServer, GivesEachConnectionToTheShardWithFewest) {
    onShards(3, [] {
        const TcpServer server{loopback(), sayShardThenEcho};
        std::multimap<std::string, TcpStream> clients;
        const auto addClient = [&] {
            TcpStream client = connectTo(server);
            const std::string shard = readUpTo(client, 1);
            return clients.emplace(shard, std::move(client))->first;
        };
        for (int i = 0; i < 6; ++i) addClient();
        EXPECT_THAT(server.connections(), ElementsAre(2, 2, 2));
        clients.erase("1");
        waitUntil([&] { return openOn(server) == 4; });
        EXPECT_EQ(addClient() + addClient(), "11");
    });
}

TEST(TcpServer, AnExceptionClosesOnlyItsOwnConnection) {
    const CapturedLog log;
    onShards(2, [] {
        const TcpServer server{loopback(), [](TcpStream stream) {
                                   if (readUpTo(stream, 1) == "!") throw std::runtime_error{"bad client"};
                                   echo(std::move(stream));
                               }};
        TcpStream good = connectTo(server);
        TcpStream bad = connectTo(server);
        ASSERT_TRUE(good.writeAll(".") && bad.writeAll("!"));
        EXPECT_EQ(readUpTo(bad), "");
        EXPECT_TRUE(echoes(good));
    });
    EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("fiber \"connection\" failed: bad client")));
}

TEST(TcpServer, StopClosesIdleConnectionsAndLetsActiveOnesFinish) {
    onShards(2, [] {
        std::atomic<int> active = 0;
        TcpServer server{loopback(), [&](TcpStream stream) {
                             while (stream.awaitRequest()) {
                                 ++active;
                                 const Result<void> written = stream.writeAll(readUpTo(stream, 2));
                                 if (!written) return;
                             }
                         }};
        TcpStream silent = connectTo(server);
        TcpStream halfway = connectTo(server);
        ASSERT_TRUE(halfway.writeAll("a"));
        waitUntil([&] { return active == 1; });

        Fiber<void> stopper = spawn([&] { server.stop(); });
        EXPECT_EQ(readUpTo(silent), "");
        EXPECT_EQ(errorOf(TcpStream::connect(server.localAddress())), std::errc::connection_refused);
        ASSERT_TRUE(halfway.writeAll("b"));
        EXPECT_EQ(readUpTo(halfway), "ab");
        stopper.join();
        server.stop();
    });
}

TEST(TcpServer, StopCancelsWhatOutlastsTheDeadline) {
    onShards(2, [] {
        TcpServer server{loopback(), [](TcpStream stream) {
                             if (thisShard() == 0) sleepFor(1h);
                             Result<void> written;
                             while (written) written = stream.writeAll(std::string(100'000, 'x'));
                         }};
        const std::array neverReading{connectTo(server), connectTo(server)};
        waitUntil([&] { return openOn(server) == 2; });
        server.stop(10ms);
        EXPECT_EQ(openOn(server), 0U);
    });
}

TEST(TcpServer, EndsWithItsRuntime) {
    Runtime runtime{unpinned(4)};
    const auto serveUntilStopped = [] {
        const TcpServer server{loopback(), [](TcpStream) { waitForEver(); }, {.drainTime = 1h}};
        const std::array clients{connectTo(server), connectTo(server), connectTo(server)};
        submitTo(3, shutdown);
        waitForEver();
    };
    EXPECT_EQ(codeOf([&] { runtime.run(serveUntilStopped); }), std::errc::operation_canceled);
}

TEST(TcpServer, AQueuedClientDoesNotHoldUpTheRuntimesStop) {
    detail::Descriptor client{socket(AF_INET, SOCK_STREAM, 0)};
    onShards(1, [&] {
        const TcpServer server{loopback(), [](TcpStream) { waitForEver(); }, {.drainTime = 1h}};
        EXPECT_EQ(connect(client.get(), server.localAddress().data(), server.localAddress().size()), 0);
        shutdown();
    });
}

TEST(TcpServer, PausesAtItsLimitsAndLosesNoClient) {
    for (const bool byFibers : {false, true}) {
        // The test and the acceptor are the other two fibers.
        Runtime{{.shards = 1, .reactor = {.maxFibers = byFibers ? 3U : 100U}}}.run([&] {
            const TcpServer server{loopback(), echo, {.maxConnections = byFibers ? 100U : 1U}};
            std::array clients{connectTo(server), connectTo(server), connectTo(server)};
            EXPECT_TRUE(echoes(clients[0]));
            ASSERT_TRUE(clients[1].writeAll("x"));
            EXPECT_EQ(errorOf(clients[1].awaitRequest(30ms)), std::errc::timed_out);
            clients[0].close();
            EXPECT_EQ(readUpTo(clients[1], 1), "x");
            clients[1].close();
            EXPECT_TRUE(echoes(clients[2]));
        });
    }
}

TEST(TcpServer, APortInUseIsNamed) {
    onShards(1, [] {
        const TcpServer first{loopback(), echo};
        EXPECT_EQ(messageOf([&] { TcpServer(first.localAddress(), echo); }),
                  "cannot listen on " + first.localAddress().toString() + ": Address already in use");
    });
}

TEST(Balancing, RoundRobinTakesTheShardsInTurn) {
    onShards(3, [] {
        const TcpServer server{loopback(), sayShardThenEcho, {.balancing = Balancing::RoundRobin}};
        std::string shards;
        for (int i = 0; i < 6; ++i) {
            TcpStream client = connectTo(server);
            shards += readUpTo(client, 1);
        }
        EXPECT_EQ(shards, "012012");
    });
}

TEST(Balancing, ReusePortServesOnEveryShardAndSharesWithNobodyElse) {
    onShards(3, [] {
        const ServerOptions options{.balancing = Balancing::ReusePort};
        TcpServer server{loopback(), sayShardThenEcho, options};
        EXPECT_EQ(codeOf([&] { TcpServer{server.localAddress(), echo, options}; }), std::errc::address_in_use);
        std::set<std::string> shards;
        while (shards.size() != 3) {
            TcpStream client = connectTo(server);
            shards.insert(readUpTo(client, 1));
        }
        // The clients that the kernel has queued are served, not reset.
        std::vector<detail::Descriptor> queued;
        for (int i = 0; i < 50; ++i) {
            const int fd = queued.emplace_back(socket(AF_INET, SOCK_STREAM, 0)).get();
            EXPECT_EQ(connect(fd, server.localAddress().data(), server.localAddress().size()), 0);
        }
        server.stop();
        char byte = 0;
        for (const detail::Descriptor& client : queued) EXPECT_EQ(recv(client.get(), &byte, 1, 0), 1);
    });
}

TEST(Balancing, LeastBusyAvoidsAShardThatIsKeptBusy) {
    for (const unsigned busy : {0U, 1U}) {
        onShards(2, [&] {
            const TcpServer server{loopback(), sayShardThenEcho, {.balancing = Balancing::LeastBusy}};
            const Fiber<void> load = spawn([&] {
                submitTo(busy, [] {
                    for (;;) {
                        computeFor(50us);
                        yield();
                    }
                });
            });
            sleepFor(300ms);
            for (int i = 0; i < 10; ++i) {
                TcpStream client = connectTo(server);
                EXPECT_EQ(readUpTo(client, 1), std::to_string(1 - busy));
                client.close();
                sleepFor(50ms); // so that the free shard is mostly asleep, even if it must share its CPU
            }
        });
    }
}

/// Answers each line with the shard's number, and then moves on to the next shard.
void answerAndMove(TcpStream tcp) {
    BufferedStream stream{std::move(tcp)};
    while (const Result<std::string_view> line = stream.readUntil("\n", 100)) {
        if (!stream.writeAll(std::string{*line} + "@" + std::to_string(thisShard()) + " ")) return;
        if (stream.moveTo((thisShard() + 1) % shardCount())) return;
    }
}

TEST(MoveTo, LosesNoByte) {
    onShards(3, [] {
        const TcpServer server{loopback(), answerAndMove};
        TcpStream client = connectTo(server);
        std::string requests;
        std::string expected;
        for (int i = 0; i < 3000; ++i) {
            requests += std::to_string(i) + "\n";
            expected += std::to_string(i) + "@" + std::to_string(i % 3) + " ";
        }
        EXPECT_TRUE(client.writeAll(requests) && client.shutdownWrite());
        EXPECT_TRUE(readUpTo(client) == expected);
        EXPECT_EQ(errorOf(client.moveTo(1)), std::errc::operation_not_supported);
    });
}

TEST(MoveTo, LosesNoConnectionToADrain) {
    onShards(3, [] {
        for (int round = 0; round < scaled(200); ++round) {
            TcpServer server{loopback(), answerAndMove};
            TcpStream client = connectTo(server);
            EXPECT_TRUE(client.writeAll(std::string(100, '\n')) && client.shutdownWrite());
            sleepFor(round * 3us);
            server.stop();
            EXPECT_EQ(readUpTo(client).size(), 300U);
        }
    });
}

} // namespace
} // namespace pinwheel::test
