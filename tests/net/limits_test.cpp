#include <support/sockets.hpp>

#include <pinwheel/core/detail/platform/threads.hpp>

#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

TcpStream clientOf(const Address& address) { return TcpStream::connect(address).value(); }

TEST(TcpServer, LeavesTheLastEighthOfTheFibersToCalls) {
    RuntimeOptions options = unpinned(1);
    options.reactor.maxFibers = 31; // an eighth is 3
    Runtime{options}.run([] {
        const TcpServer server{loopback(), [](TcpStream stream) {
                                   while (readUpTo(stream, 1) == "?")
                                       EXPECT_TRUE(stream.writeAll(submitTo(0, [] { return "!"; })));
                               }};
        std::vector<TcpStream> silent(40);
        for (TcpStream& client : silent) client = clientOf(server.localAddress());
        const auto fibers = [] { return detail::liveFiberCount(); };
        waitUntil([&] { return fibers() >= 28; }, "the server has its share of the fibers");
        sleepFor(20ms);
        EXPECT_EQ(fibers(), 28U);
        ASSERT_TRUE(silent[0].writeAll("?"));
        EXPECT_EQ(readUpTo(silent[0], 1), "!");
    });
}

TEST(TcpServer, PassesOverAShardWhoseRingIsFull) {
    Runtime{unpinned(2, 2)}.run([] {
        const TcpServer server{loopback(), echo, {.balancing = Balancing::RoundRobin}};
        std::atomic<bool> held = false;
        std::atomic<bool> released = false;
        ASSERT_TRUE(postTo(1, [&] {
            held = true;
            while (!released) std::this_thread::sleep_for(1ms);
        }));
        waitUntil([&] { return held.load(); });
        std::vector<TcpStream> clients(10);
        for (TcpStream& client : clients) client = clientOf(server.localAddress());
        EXPECT_TRUE(echoes(clients.back()));
        EXPECT_THAT(server.connections(), ElementsAre(8, 2));
        released = true;
        for (TcpStream& client : clients) EXPECT_TRUE(echoes(client));
    });
}

TEST(TcpServer, AStopLetsOthersRunWhileItTakesTheQueuedConnections) {
    onShards(1, [] {
        const Address address = Address::parse("unix:@pinwheel-queued-" + std::to_string(getpid())).value();
        TcpServer server{address, [](TcpStream) { waitForEver(); }};
        std::vector<detail::Descriptor> clients(120);
        for (detail::Descriptor& client : clients) { // with no switch, so that all stay queued
            client = detail::Descriptor{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0)};
            ASSERT_EQ(connect(client.get(), address.data(), address.size()), 0);
        }
        std::size_t mostAtOnce = 0;
        const Fiber<void> observer = spawn([&] {
            std::size_t before = 0;
            for (;;) {
                const std::size_t count = server.connections()[0];
                mostAtOnce = std::max(mostAtOnce, count - std::min(before, count));
                before = count;
                yield();
            }
        });
        server.stop(0s);
        EXPECT_THAT(mostAtOnce, testing::AllOf(testing::Gt(0U), testing::Le(33U)));
    });
}

TEST(TcpStream, MovedFromDuringAWriteGivesClosedAtTheDeadline) {
    inSimulatedTime([] {
        StreamPair pair = connectedPair(Address::parse("unix:@pinwheel-moved-" + std::to_string(getpid())).value());
        Fiber<Result<void>> writer = spawn([&] { return pair.client.writeAll(patterned(4'000'000), 1s); });
        sleepFor(1ms);
        const TcpStream elsewhere = std::move(pair.client);
        EXPECT_EQ(errorOf(writer.join()), Error::Closed);
    });
}

TEST(TcpServer, AStopWaitsForItsHandlersLocals) {
    struct SlowToGo {
        ~SlowToGo() {
            const CancelShield shield;
            sleepFor(5ms);
            *gone = true;
        }
        bool* gone = nullptr;
    };
    const FiberLocal<SlowToGo> local;
    bool gone = false;
    onShards(1, [&] {
        TcpServer server{loopback(), [&](TcpStream stream) {
                             local->gone = &gone;
                             echo(std::move(stream));
                         }};
        TcpStream client = clientOf(server.localAddress());
        EXPECT_TRUE(echoes(client));
        server.stop(0s);
        EXPECT_TRUE(gone);
    });
}

TEST(AdminServer, AnswersAtTheDescriptorLimitWithTheStealFigure) {
    RuntimeOptions options = unpinned(2);
    options.cpus = std::to_string(detail::processCpus().front()); // so that each steals from the other
    Runtime runtime{options};
    const AdminServer admin{runtime, loopback()};
    // Made first, since the clients are in this process too.
    std::vector<detail::Descriptor> clients(20);
    for (detail::Descriptor& client : clients) client = detail::Descriptor{socket(AF_INET, SOCK_STREAM, 0)};
    const NoDescriptorsLeft limit;

    const Duration before = runtime.utilization().shards[0].steal;
    const auto stealHasGrown = [&] {
        runtime.run([] { invokeOnAll([] { computeFor(10ms); }); });
        return runtime.utilization().shards[0].steal > before;
    };
    waitUntil(stealHasGrown, "steal has grown");

    constexpr std::string_view request = "GET /metrics HTTP/1.1\r\nHost: h\r\n\r\n";
    for (const detail::Descriptor& client : clients) {
        ASSERT_EQ(connect(client.get(), admin.localAddress().data(), admin.localAddress().size()), 0);
        ASSERT_EQ(write(client.get(), request.data(), request.size()), std::ssize(request));
        std::string status(12, '\0');
        ASSERT_EQ(recv(client.get(), status.data(), status.size(), MSG_WAITALL), std::ssize(status));
        EXPECT_EQ(status, "HTTP/1.1 200");
        ::shutdown(client.get(), SHUT_WR); // which frees the server's descriptor, and not ours
    }
}

} // namespace
} // namespace pinwheel::test
