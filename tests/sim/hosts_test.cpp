// Hosts that crash, and what lies between them.

#include "simulated.hpp"

#include <pinwheel/core/file_system.hpp>

#include <csignal>
#include <set>

namespace pinwheel::test {
namespace {

SimulatedHost echoHost(Simulation& sim, const std::string& name = "server") {
    return sim.host(name, [] {
        Runtime{{.shards = 2}}.run([] {
            const TcpServer server{anyHost(7), echo};
            waitForEver();
        });
    });
}

std::error_code errorOfRead(TcpStream& stream, Deadline deadline = {}) {
    std::array<char, 8> buffer{};
    return errorOf(stream.read(buffer, deadline));
}

/// As `expectAllPass`, with a body that is a fiber.
void expectAllPassInFiber(std::uint64_t seeds, const Body& body) {
    expectAllPass(seeds, [&](Simulation& sim) { inFiber([&] { body(sim); }); });
}

TEST(Hosts, HaveNamesAddressesAndPortsOfTheirOwn) {
    expectAllPassInFiber(10, [](Simulation& sim) {
        const SimulatedHost one = echoHost(sim, "one.example");
        const SimulatedHost other = echoHost(sim, "other");
        TcpStream first = connectWhenListening(other.address(7));
        sleepFor(1s);
        TcpStream second = TcpStream::connect("ONE.example.:7").value();
        EXPECT_TRUE(echoes(first) && echoes(second));
        EXPECT_EQ(second.peerAddress().toString(), "10.0.0.2:7");
        EXPECT_EQ(second.localAddress(), sim.bodyHost().address(second.localAddress().port()));

        EXPECT_EQ(errorOf(TcpStream::connect("localhost:7")), std::errc::connection_refused);
        EXPECT_EQ(errorOf(TcpStream::connect("192.0.2.1:7")), std::errc::network_unreachable);
        EXPECT_THAT(errorOf(resolve("nowhere:7")).message(), HasSubstr("not known"));
        EXPECT_EQ(errorOf(TcpListener::listen(one.address(8))), std::errc::address_not_available);
    });
}

TEST(Crash, ReachesNoPeerUntilItSendsToTheRestartedHost) {
    expectAllPassInFiber(20, [](Simulation& sim) {
        const SimulatedHost server = echoHost(sim);
        TcpStream client = connectWhenListening(server.address(7));
        TcpStream watchful = connectWhenListening(server.address(7));
        EXPECT_TRUE(watchful.setOptions({.keepAlive = 30s}) && echoes(client) && echoes(watchful));

        server.crash();
        EXPECT_FALSE(server.running());
        EXPECT_EQ(errorOf(TcpStream::connect(server.address(7), 10s)), std::errc::timed_out);
        server.restart();
        EXPECT_EQ(errorOfRead(watchful, 1min), std::errc::connection_reset);
        EXPECT_EQ(errorOfRead(client, 24h), std::errc::timed_out);
        EXPECT_TRUE(client.writeAll("?"));
        EXPECT_EQ(errorOfRead(client), std::errc::connection_reset);

        client = connectWhenListening(server.address(7));
        EXPECT_TRUE(echoes(client));
    });
}

TEST(Crash, UnwindsTheHostWhoseCleanUpReachesNeitherTheNetworkNorTheDisk) {
    const CapturedLog log;
    expectAllPassInFiber(20, [](Simulation& sim) {
        TcpListener listener = TcpListener::listen(anyHost(80)).value();
        UdpSocket inbox = UdpSocket::bind(anyHost(80)).value();
        int lives = 0;
        bool hasCleanedUp = false;
        const SimulatedHost db = reactorHost(sim, "db", [&] {
            ++lives;
            if (lives == 2) {
                EXPECT_THAT(listDirectory("/tmp").value(), ElementsAre("kept"));
                EXPECT_EQ(statFile("/tmp/kept")->size, 3U);
                return;
            }
            replaceFile("/tmp/kept", "old").value();
            const File file = File::open("/tmp/kept", File::Mode::ReadWrite).value();
            UdpSocket udp = UdpSocket::connect(sim.bodyHost().address(80)).value();
            TcpStream stream = TcpStream::connect("body:80").value();
            const AtExit cleanUp{[&] {
                const CancelShield shield;
                EXPECT_FALSE(stream.writeAll("bye") || udp.send("bye") || TcpStream::connect("body:80"));
                EXPECT_FALSE(file.writeAt(3, "new") || file.truncate(0) || file.sync());
                EXPECT_FALSE(removeFile("/tmp/kept") || replaceFile("/tmp/new", "x"));
                logMessage(LogLevel::Error, "from a host that is gone");
                sim.fail("nor does this count");
                hasCleanedUp = true;
            }};
            waitForEver();
        });
        TcpStream accepted = listener.accept().value();
        sleepFor(1s);
        db.crash();
        EXPECT_TRUE(hasCleanedUp);

        db.restart();
        db.join().value();
        EXPECT_EQ(errorOfRead(accepted, 1h), std::errc::timed_out);
        EXPECT_FALSE(inbox.isReadable() || listener.isReadable());
    });
    EXPECT_THAT(log.lines(), testing::IsEmpty());
}

TEST(Crash, EndsAHostAtAnyMomentWhateverItsThreadsDo) {
    expectAllPass(scaled(400), [](Simulation& sim) {
        const auto alive = std::make_shared<int>();
        const SimulatedHost host = sim.host("busy", [&sim, weak = std::weak_ptr{alive}] {
            Runtime runtime{{.shards = 3}};
            const AdminServer admin{runtime, anyHost(9180)};
            const SimulatedThread sleeper = sim.thread([&sim, held = weak.lock()] { sim.sleepFor(1h); });
            runtime.run([&] {
                const TcpServer server{anyHost(7), echo};
                invokeOnAll([&, held = weak.lock()] {
                    for (;;) {
                        TcpStream client = TcpStream::connect("localhost:7").value();
                        if (echoes(client)) replaceFile("/tmp/" + std::to_string(thisShard()), "x").value();
                    }
                });
            });
        });
        sim.sleepFor(randomDelay(sim, 10ms));
        host.restart();
        sim.sleepFor(randomDelay(sim, 10ms));
        host.crash();
        EXPECT_EQ(alive.use_count(), 1);
    });
}

TEST(Crash, UnwindsEvenADeadlockOfMutexes) {
    expectAllPass(5, [](Simulation& sim) {
        const SimulatedHost db = reactorHost(sim, "db", [] {
            Mutex mutex;
            const std::lock_guard once{mutex};
            const std::lock_guard twice{mutex};
        });
        sim.sleepFor(1s);
        db.crash();
    });
}

TEST(Crash, LeavesAQueueForAMutexAloneWhileItMoves) {
    expectAllPass(2, [](Simulation& sim) {
        int closed = 0;
        const SimulatedHost db = reactorHost(sim, "db", [&] {
            Mutex mutex;
            const auto close = [&] {
                const std::lock_guard turn{mutex};
                const CancelShield shield;
                sleepFor(30s);
                ++closed;
            };
            Scope sessions;
            for (int i = 0; i < 10; ++i) {
                sessions.spawn([&] {
                    const AtExit closeAtEnd{close};
                    waitForEver();
                });
            }
            waitForEver();
        });
        sim.sleepFor(1s);
        db.crash();
        EXPECT_EQ(closed, 10);
    });
}

TEST(Crash, CancelsAFileCallInProgressRatherThanFailIt) {
    expectAllPass(30, [](Simulation& sim) {
        const SimulatedHost db = reactorHost(sim, "db", [] {
            const File file = File::open("/tmp/file", File::Mode::ReadWrite).value();
            for (;;) ASSERT_TRUE(file.writeAt(0, "x") && file.sync());
        });
        sim.sleepFor(randomDelay(sim, 20ms));
        db.crash();
    });
}

TEST(Crash, EndsAMainThatRetriesAndARuntimeThatOutlivesIt) {
    std::optional<Runtime> runtime;
    expectAllPass(1, [&](Simulation& sim) {
        const SimulatedHost db = sim.host("db", [&] {
            runtime.emplace();
            const auto serve = [] {
                const TcpServer server{anyHost(7), echo, {.balancing = Balancing::LeastBusy}};
                waitForEver();
            };
            for (;;) EXPECT_TRUE(codeOf([&] { runtime->run(serve); }));
        });
        sim.sleepFor(1s);
        db.crash();
    });
    // Its threads cannot be joined from here, so its memory is kept. This keeps that in a leak checker's sight.
    static const auto* const parts = new std::shared_ptr<void>{detail::partsOf(*runtime)};
    EXPECT_TRUE(*parts);
}

TEST(Crash, KeepsTheHostsCleanUpFromChangingTheWorld) {
    expectAllPassInFiber(2, [](Simulation& sim) {
        const SimulatedHost server = echoHost(sim);
        const SimulatedHost doomed = sim.host("doomed", [&] {
            const AtExit cleanUp{[&] {
                sim.host("child", [] { ADD_FAILURE() << "it ran"; });
                sim.partition(server, sim.bodyHost());
                sim.setFaults({.connectionResets = 1});
                server.signal(SIGKILL);
            }};
            sim.sleepFor(1h);
        });
        sleepFor(1s);
        doomed.crash();
        TcpStream client = TcpStream::connect(server.address(7), 1s).value();
        EXPECT_TRUE(echoes(client));
    });
}

TEST(Restart, CanBeAHostsOwnDoing) {
    expectAllPass(5, [](Simulation& sim) {
        int lives = 0;
        std::optional<SimulatedHost> self;
        self = sim.host("db", [&] {
            ++lives;
            if (lives < 3) self->restart();
        });
        sim.sleepFor(1s);
        EXPECT_EQ(lives, 3);
    });
}

TEST(Crash, CanBeAHostsOwnDoing) {
    expectAllPass(5, [](Simulation& sim) {
        std::optional<SimulatedHost> self;
        self = reactorHost(sim, "db", [&] {
            self->crash();
            ADD_FAILURE() << "it went on";
        });
        EXPECT_TRUE(self->join(1s));
    });
}

TEST(Kill, ClosesTheSocketsAndFreesTheLocksButKeepsWhatIsUnsynced) {
    expectAllPassInFiber(20, [](Simulation& sim) {
        TcpListener listener = TcpListener::listen(anyHost(80)).value();
        std::uint64_t sizeAtStart = 0;
        const SimulatedHost db = reactorHost(sim, "db", [&] {
            const File file = File::open("/tmp/log", File::Mode::ReadWrite).value();
            sizeAtStart = file.size().value();
            EXPECT_TRUE(file.tryLock() && file.writeAt(sizeAtStart, "record"));
            TcpStream stream = TcpStream::connect("body:80").value();
            stream.writeAll("hello").value();
            waitForEver();
        });
        for (const std::uint64_t expected : {0U, 6U, 12U}) {
            TcpStream accepted = listener.accept().value();
            EXPECT_EQ(readUpTo(accepted, 5), "hello");
            EXPECT_EQ(sizeAtStart, expected);
            db.signal(SIGKILL);
            EXPECT_FALSE(errorOfRead(accepted, 1s));
            db.restart();
        }
        db.crash();
    });
}

TEST(Partition, HoldsDataBackUntilItHealsOrTheConnectionTimesOut) {
    expectAllPassInFiber(10, [](Simulation& sim) {
        const SimulatedHost server = echoHost(sim);
        const SimulatedHost bystander = echoHost(sim, "bystander");
        TcpStream client = connectWhenListening(server.address(7));
        sim.partition(server, sim.bodyHost());
        EXPECT_TRUE(client.writeAll("late"));
        EXPECT_EQ(errorOfRead(client, 1min), std::errc::timed_out);
        TcpStream other = connectWhenListening(bystander.address(7));
        EXPECT_TRUE(echoes(other));
        sim.heal(sim.bodyHost(), server);
        EXPECT_EQ(readUpTo(client, 4), "late");

        sim.partition(server, sim.bodyHost());
        const Clock::time_point start = now();
        EXPECT_EQ(errorOf(TcpStream::connect(server.address(7))), std::errc::timed_out);
        EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(now() - start), 127s);
        EXPECT_TRUE(client.writeAll("never"));
        EXPECT_EQ(errorOfRead(client), std::errc::timed_out);
        EXPECT_EQ(std::chrono::floor<std::chrono::minutes>(now() - start), 17min);
        sim.heal();
        EXPECT_TRUE(TcpStream::connect(server.address(7)));
    });
}

TEST(Partition, OrACrashAtAnyMomentLeavesNoCallWaitingForEver) {
    expectAllPassInFiber(scaled(600), [](Simulation& sim) {
        const SimulatedHost server = reactorHost(sim, "server", [] {
            TcpListener listener = TcpListener::listen(anyHost(7)).value();
            const TcpStream neverRead = listener.accept().value();
            waitForEver();
        });
        sleepFor(1s);
        const Fiber<void> saboteur = spawn([&] {
            sleepFor(randomDelay(sim, 10ms));
            if (sim.random(2) == 0) {
                server.crash();
            } else {
                sim.partition(server, sim.bodyHost());
            }
        });
        Result<TcpStream> client = TcpStream::connect(server.address(7));
        const std::error_code error = client ? errorOf(client->writeAll(std::string(2'200'000, 'x'))) : client.error();
        EXPECT_EQ(error, std::errc::timed_out);
    });
}

TEST(Partition, ThatSwallowsAResetDelaysItOnlyUntilTheNextTry) {
    expectAllPassInFiber(scaled(400), [](Simulation& sim) {
        const SimulatedHost server = reactorHost(sim, "server", [] {
            TcpListener listener = TcpListener::listen(anyHost(7), {.socket = {.resetOnClose = true}}).value();
            const TcpStream stream = listener.accept().value();
            waitForEver();
        });
        TcpStream client = connectWhenListening(server.address(7));
        sleepFor(1s);
        server.signal(SIGKILL);
        if (!client.write("x")) return;
        sleepFor(randomDelay(sim, 1ms));
        sim.partition(server, sim.bodyHost());
        sleepFor(1s);
        sim.heal();
        EXPECT_EQ(errorOfRead(client), std::errc::connection_reset);
    });
}

TEST(KeepAlive, GivesUpAsOnLinuxWhateverHappensBetweenOtherHosts) {
    expectAllPassInFiber(2, [](Simulation& sim) {
        const SimulatedHost server = echoHost(sim);
        const SimulatedHost other = sim.host("other", [] {});
        TcpStream client = connectWhenListening(server.address(7));
        EXPECT_TRUE(client.setOptions({.keepAlive = 30s}) && echoes(client));
        const Clock::time_point start = now();
        server.crash();
        const Fiber<void> meddler = spawn([&] {
            for (;; sleepFor(15s)) sim.partition(server, other);
        });
        EXPECT_EQ(errorOfRead(client), std::errc::timed_out);
        EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(now() - start), 30s + 9 * 75s);
    });
}

TEST(Crash, LetsWhatWasOnTheWireArriveOrNot) {
    std::set<bool> outcomes;
    expectAllPassInFiber(30, [&](Simulation& sim) {
        TcpListener listener = TcpListener::listen(anyHost(80)).value();
        std::optional<SimulatedHost> leader;
        leader = reactorHost(sim, "leader", [&] {
            TcpStream stream = TcpStream::connect("body:80").value();
            stream.tryWrite("x").value();
            leader->crash();
        });
        TcpStream accepted = listener.accept().value();
        outcomes.insert(!errorOfRead(accepted, 1min));
    });
    EXPECT_EQ(outcomes.size(), 2U);
}

TEST(NetworkFaults, ResetConnectionsOnlyWhenAskedFor) {
    expectAllPassInFiber(10, [](Simulation& sim) {
        TcpStream client = connectWhenListening(echoHost(sim).address(7));
        for (int i = 0; i < 50; ++i) EXPECT_TRUE(echoes(client));
        sim.setFaults({.connectionResets = 1});
        EXPECT_TRUE(client.write("x"));
        EXPECT_EQ(errorOfRead(client), std::errc::connection_reset);
    });
}

TEST(NetworkFaults, LoseOrRepeatDatagramsWhichOtherwiseOnlyOvertakeEachOther) {
    const auto exchange = [](const SimulatedFaults& faults) {
        std::string received;
        const auto body = [&](Simulation& sim) {
            inFiber([&] {
                UdpSocket inbox = UdpSocket::bind(anyHost(53)).value();
                reactorHost(sim, "sender", [] {
                    UdpSocket socket = UdpSocket::bind(anyHost(0)).value();
                    const Address everybody = Address::parse("255.255.255.255:53").value();
                    EXPECT_EQ(errorOf(socket.send("x", everybody)), std::errc::permission_denied);
                    socket.setOptions({.broadcast = true}).value();
                    for (char letter = 'A'; letter <= 'z'; ++letter) socket.send({&letter, 1}, everybody).value();
                });
                std::array<char, 1> letter{};
                while (inbox.receive(letter, 1s)) received += letter[0];
            });
        };
        EXPECT_EQ(failureOf(body, {.faults = faults, .maxNetworkDelay = 100ms}), "");
        return received;
    };
    EXPECT_EQ(exchange({}).size(), 58U);
    EXPECT_FALSE(std::ranges::is_sorted(exchange({})));
    EXPECT_NEAR(static_cast<double>(exchange({.lostDatagrams = 0.5}).size()), 29, 15);
    EXPECT_EQ(exchange({.duplicatedDatagrams = 1}).size(), 2 * 58U);
}

TEST(Broadcast, ReachesEverySocketThatSharesThePort) {
    expectAllPassInFiber(1, [](Simulation&) {
        UdpSocket one = UdpSocket::bind(anyHost(67), {.sharePort = true}).value();
        UdpSocket other = UdpSocket::bind(anyHost(67), {.sharePort = true}).value();
        EXPECT_TRUE(one.setOptions({.broadcast = true}) && one.send("x", Address::parse("255.255.255.255:67").value()));
        std::array<char, 1> byte{};
        EXPECT_TRUE(one.receive(byte, 1s) && other.receive(byte, 1s));
    });
}

TEST(Streams, VaryTheLengthsOfReadsAndWritesWithinBoundedBuffers) {
    std::set<std::size_t> written;
    std::set<std::size_t> read;
    expectAllPassInFiber(40, [&](Simulation&) {
        auto [client, server] = connectedPair();
        std::string bytes(100, 'x');
        written.insert(client.write(bytes).value());
        client.writeAll(bytes).value();
        sleepFor(1s);
        read.insert(server.read(bytes).value());
        EXPECT_EQ(errorOf(client.writeAll(std::string(3'000'000, 'x'), 1h)), std::errc::timed_out);
    });
    EXPECT_GT(written.size(), 3U);
    EXPECT_GT(read.size(), 3U);
}

} // namespace
} // namespace pinwheel::test
