#include "http_visitor.hpp"

#include <pinwheel/net/agent_server.hpp>

#ifdef PINWHEEL_TLS
#include <openssl/ssl.h>
#endif

namespace pinwheel::test {
namespace {

using testing::AllOf;
using testing::Gt;
using testing::Lt;

constexpr ServerOptions withGrace{.drainTime = 1min, .drainGrace = 1s};

TEST(DrainGrace, GivesANewOrActiveConnectionOneMoreRequest) {
    for (const Security& security : Security::all()) {
        VisitedServer{.http = {.tls = security.server, .server = withGrace}}.visit([&](const ServerHost& server) {
            std::vector<Visitor> visitors = visitorsOf(server, 4, security);
            auto [longIdle, parked, warm, silent] = std::tie(visitors[0], visitors[1], visitors[2], visitors[3]);
            sleepFor(2s);
            EXPECT_TRUE(parked.get("/0/a"));
            EXPECT_TRUE(silent.get("/0/a"));
            sleepFor(500ms);
            EXPECT_TRUE(warm.get("/0/a"));
            TcpStream justAccepted = TcpStream::connect(server.address()).value();
            sleepFor(10ms);
            server.host().signal(SIGTERM);

            EXPECT_LT(longIdle.awaitClose(), 100ms);
            sleepFor(700ms);
            Visitor fresh = Visitor::over(std::move(justAccepted), security).value();
            for (Visitor* visitor : {&parked, &warm, &fresh}) {
                EXPECT_THAT(visitor->get("/0/a").value().head,
                            AllOf(HasSubstr(" 200 "), HasSubstr("Connection: close")));
                EXPECT_LT(visitor->awaitClose(), 50ms);
            }
            EXPECT_THAT(silent.awaitClose(), AllOf(Gt(100ms), Lt(400ms)));
        });
    }
}

TEST(DrainGrace, IsNoneByDefaultAndEndsAtTheDrainsDeadline) {
    for (const ServerOptions& options : {ServerOptions{}, ServerOptions{.drainTime = 50ms, .drainGrace = 1h}}) {
        VisitedServer{.http = {.server = options}}.visit([](const ServerHost& server) {
            Visitor visitor = Visitor::connect(server.address()).value();
            EXPECT_TRUE(visitor.get("/0/a"));
            server.host().signal(SIGTERM);
            EXPECT_LT(visitor.awaitClose(), 100ms);
        });
    }
}

TEST(DrainGrace, LetsATcpHandlerAwaitExactlyOneMoreRequest) {
    expectAllPass(10, [](Simulation&) {
        onShards(2, [] {
            TcpServer server{loopback(), echo, withGrace};
            TcpStream client = TcpStream::connect(server.localAddress()).value();
            EXPECT_TRUE(echoes(client, "1"));
            Fiber<void> stopping = spawn([&] { server.stop(); });
            sleepFor(500ms);
            EXPECT_TRUE(echoes(client, "2"));
            EXPECT_FALSE(echoes(client, "3"));
            stopping.join();
        });
    });
}

#ifdef PINWHEEL_TLS
/// The record that `visitor` would send for `text`.
std::string encrypt(Visitor& visitor, std::string_view text) {
    SSL* ssl = visitor.transport().tls()->native();
    BIO* socket = SSL_get_wbio(ssl);
    BIO_up_ref(socket);
    BIO* memory = BIO_new(BIO_s_mem());
    SSL_set0_wbio(ssl, memory);
    SSL_write(ssl, text.data(), static_cast<int>(text.size()));
    std::string record(BIO_ctrl_pending(memory), '\0');
    BIO_read(memory, record.data(), static_cast<int>(record.size()));
    SSL_set0_wbio(ssl, socket);
    return record;
}

TEST(DrainGrace, WaitsForTheRestOfATlsRecord) {
    const Security security = Security::all().back();
    for (const std::size_t arrived : {3UZ, 5UZ, 20UZ}) { // a record's header has five bytes
        VisitedServer{.http = {.tls = security.server, .server = withGrace}}.visit([&](const ServerHost& server) {
            Visitor visitor = Visitor::connect(server.address(), security).value();
            const std::string record = encrypt(visitor, requestFor("/0/a"));
            TcpStream& tcp = visitor.transport().tcp();
            tcp.writeAll(record.substr(0, arrived)).value();
            sleepFor(5s);
            server.host().signal(SIGTERM);
            sleepFor(2s);
            tcp.writeAll(record.substr(arrived)).value();
            EXPECT_EQ(visitor.receive().value().tag(), "a");
        });
    }
}

TEST(DrainGrace, WaitsForItNoLongerThanForAnyHead) {
    const Security security = Security::all().back();
    VisitedServer{.http = {.headerTimeout = 3s, .tls = security.server, .server = withGrace}}.visit(
        [&](const ServerHost& server) {
            Visitor visitor = Visitor::connect(server.address(), security).value();
            visitor.transport().tcp().writeAll(encrypt(visitor, requestFor("/0/a")).substr(0, 1)).value();
            sleepFor(5s);
            server.host().signal(SIGTERM);
            EXPECT_TRUE(server.host().join(6s));
        });
}
#endif

TEST(Readiness, FollowsTheServersOfTheRuntime) {
    expectAllPass(5, [](Simulation&) {
        Runtime runtime{{.shards = 2}};
        const AdminServer admin{runtime};
        const AgentServer agent{runtime, loopback()};
        runtime.run([&] {
            const auto ask = [&] {
                const int status = Visitor::connect(admin.localAddress()).value().get("/ready").value().status();
                TcpStream check = TcpStream::connect(agent.localAddress()).value();
                return std::to_string(status) + ' ' + readUpTo(check).substr(0, 5);
            };
            EXPECT_EQ(ask(), "503 drain");
            const TcpServer staying{loopback(), echo};
            TcpServer leaving{loopback(), [](const TcpStream&) { sleepFor(5s); }};
            const TcpStream holdsTheDrain = TcpStream::connect(leaving.localAddress()).value();
            EXPECT_EQ(ask(), "200 ready");

            Fiber<void> stopping = spawn([&] { leaving.stop(); });
            yield();
            EXPECT_EQ(ask(), "503 drain");
            stopping.join();
            EXPECT_EQ(ask(), "200 ready");

            staying.announceDrain();
            EXPECT_EQ(ask(), "503 drain");
            TcpStream client = TcpStream::connect(staying.localAddress()).value();
            EXPECT_TRUE(echoes(client));
        });
    });
}

constexpr std::uint16_t agentPort = 81;

/// Runs `checks` beside a host with a server and an agent, whose one shard runs `work`.
void checkAgent(const std::function<void()>& work, const std::function<void(const ServerHost&)>& checks) {
    expectAllPass(2, [&](Simulation& sim) {
        const ServerHost server{sim, {.shards = 1}, [&](ServerHost& self) {
                                    const AgentServer agent{theRuntime(), anyHost(agentPort)};
                                    const TcpServer tcp{anyHost(serverPort), echo};
                                    const Fiber<void> working = spawn(work);
                                    self.awaitSignal();
                                    tcp.announceDrain();
                                    agent.awaitDrainHeard();
                                }};
        inFiber([&] { checks(server); });
    });
}

std::string askAgent(const ServerHost& server) {
    TcpStream check = TcpStream::connect(server.address(agentPort)).value();
    return readUpTo(check);
}

void askAfterEach(const ServerHost& server, const std::vector<Duration>& gaps) {
    for (const Duration gap : gaps) {
        sleepFor(gap);
        EXPECT_THAT(askAgent(server), HasSubstr("ready"));
    }
}

TEST(Agent, GivesAWeightFromTheRoomThatIsLeft) {
    struct Case {
        const char* group;
        Duration busy; ///< Of each 10 ms.
        int percent;
    };
    for (const Case each : {Case{"main", 0ms, 100}, {"main", 5ms, 55}, {"main", 10ms, 10}, {"bulk", 10ms, 82}}) {
        const auto work = [&] {
            runIn(SchedulingGroup{each.group, 25}, [&] {
                for (;;) {
                    holdShard(each.busy);
                    sleepFor(10ms - each.busy);
                }
            });
        };
        checkAgent(work, [&](const ServerHost& server) {
            for (int i = 0; i < 3; ++i) {
                sleepFor(250ms);
                const std::string line = askAgent(server);
                ASSERT_THAT(line, testing::MatchesRegex("ready [0-9]+%\n"));
                EXPECT_NEAR(std::stoi(line.substr(6)), each.percent, 3);
            }
        });
    }
}

/// Asks after each gap of `before`, and stops the server. After each gap of `after` it must still serve, and say
/// "drain".
void expectDrainHeard(const std::vector<Duration>& before, const std::vector<Duration>& after, Duration timeToEnd) {
    checkAgent([] {},
               [&](const ServerHost& server) {
                   askAfterEach(server, before);
                   server.host().signal(SIGTERM);
                   for (const Duration gap : after) {
                       sleepFor(gap);
                       TcpStream client = TcpStream::connect(server.address()).value();
                       EXPECT_TRUE(echoes(client));
                       EXPECT_EQ(askAgent(server), "drain\n");
                   }
                   EXPECT_TRUE(server.host().join(timeToEnd));
               });
}

TEST(Agent, KeepsTheServerOpenUntilTwoCheckersOfOneHostHaveHeardOfTheDrain) {
    expectDrainHeard({0ms, 150ms, 1850ms, 150ms, 1850ms, 150ms, 1850ms}, {150ms, 1850ms}, 2s);
}

TEST(Agent, KeepsTheServerOpenForAHostWhosePaceIsNotYetKnown) {
    expectDrainHeard({0ms}, {4s}, 2s);
    expectDrainHeard({0ms, 150ms}, {3850ms, 150ms}, 2s);
}

TEST(Agent, KeepsTheServerOpenForOnlyASecondIfItsHostAsksOften) {
    expectDrainHeard(std::vector<Duration>(25, 250ms), {250ms}, 1s);
}

TEST(Agent, WaitsForNoHostThatHasStoppedAsking) {
    struct Case {
        std::size_t checks;
        Duration silence;
    };
    for (const Case each : {Case{0, 0s}, {1, 6s}, {7, 3s}}) {
        checkAgent([] {},
                   [&](const ServerHost& server) {
                       askAfterEach(server, std::vector<Duration>(each.checks, 1s));
                       sleepFor(each.silence + 100ms);
                       server.host().signal(SIGTERM);
                       EXPECT_TRUE(server.host().join(100ms));
                   });
    }
}

} // namespace
} // namespace pinwheel::test
