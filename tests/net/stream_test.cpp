#include <support/sockets.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

namespace pinwheel::test {
namespace {

void reset(TcpStream& stream) {
    const linger abort{1, 0};
    setsockopt(stream.fd(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
    stream.close();
}

/// Holds the thread, so that the reactor sees all that has happened as one event.
void blockUntil(const TcpStream& stream, short event) {
    pollfd wanted{stream.fd(), event, 0};
    ASSERT_EQ(poll(&wanted, 1, -1), 1);
}

void expectOneSleep() {
    sleepFor(10ms);
    const ReactorStats before = theReactor().reactorStats();
    sleepFor(50ms);
    EXPECT_LE((theReactor().reactorStats() - before).numSleeps, 2U);
}

TEST(TcpStream, CarriesBulkDataBothWaysAtOnce) {
    inFiber([] {
        auto [client, server] = connectedPair();
        const std::string data = patterned(8'000'000);
        Fiber<void> echoer = spawn([&] { echo(std::move(server)); });
        Fiber<bool> writer = spawn([&] { return client.writeAll(data) && client.shutdownWrite(); });
        EXPECT_TRUE(readUpTo(client) == data);
        EXPECT_TRUE(writer.join());
    });
}

TEST(TcpStream, WritesManyPiecesInOrder) {
    inFiber([] {
        auto [client, server] = connectedPair();
        const std::string data = patterned(10'000'000);
        std::vector<std::string_view> pieces;
        std::size_t at = 0;
        while (at < data.size()) {
            const std::size_t size = pieces.size() % 7 * 30'011; // some are empty
            pieces.push_back(std::string_view{data}.substr(at, size));
            at += size;
        }
        Fiber<bool> writer = spawn([&] { return client.writeAll(pieces) && client.shutdownWrite(); });
        EXPECT_TRUE(readUpTo(server) == data);
        EXPECT_TRUE(writer.join());
    });
}

TEST(TcpStream, DataAndHangUpInOneEdgeAreBothSeen) {
    for (const std::size_t size : {10U, 4096U}) {
        inFiber([size] {
            auto [client, server] = connectedPair();
            Fiber<bool> answerer = spawn([&] { return readUpTo(server).size() == size && server.writeAll("reply"); });
            yield();
            ASSERT_TRUE(client.writeAll(std::string(size, 'x')) && client.shutdownWrite());
            blockUntil(server, POLLRDHUP);
            EXPECT_TRUE(answerer.join());
            EXPECT_EQ(readUpTo(client, 5), "reply");
        });
    }
}

TEST(TcpStream, UrgentDataDoesNotHideWhatFollows) {
    inFiber([] {
        auto [client, server] = connectedPair();
        Fiber<std::string> reader = spawn([&] { return readUpTo(server, 4); });
        yield();
        ASSERT_EQ(send(client.fd(), "ab!", 3, MSG_OOB), 3);
        ASSERT_TRUE(client.writeAll("cd"));
        EXPECT_EQ(reader.join(), "abcd");
    });
}

TEST(TcpStream, CloseWakesItsReaderAndItsWriter) {
    inFiber([] {
        auto [client, server] = connectedPair();
        TcpListener listener = TcpListener::listen(loopback()).value();
        std::array<char, 1> byte{};
        Fiber<std::error_code> reader = spawn([&] { return errorOf(client.read(byte)); });
        Fiber<std::error_code> writer = spawn([&] { return errorOf(client.writeAll(std::string(64'000'000, 'x'))); });
        Fiber<std::error_code> acceptor = spawn([&] { return errorOf(listener.accept()); });
        settle();
        EXPECT_EQ(errorOf(client.writeAll("second")), std::errc::operation_in_progress);
        client.close();
        listener.close();
        EXPECT_EQ(reader.join(), Error::Closed);
        EXPECT_EQ(writer.join(), Error::Closed);
        EXPECT_EQ(acceptor.join(), Error::Closed);
    });
}

TEST(TcpStream, AfterATimeoutReadsGoOnButWriteAllDoesNot) {
    inFiber([] {
        auto [client, server] = connectedPair();
        std::array<char, 8> buffer{};
        EXPECT_EQ(errorOf(client.read(buffer, 1ms)), std::errc::timed_out);
        ASSERT_TRUE(server.writeAll("late"));
        EXPECT_EQ(client.read(buffer), 4U);
        EXPECT_EQ(errorOf(client.writeAll(std::string(64'000'000, 'x'), 5ms)), std::errc::timed_out);
        EXPECT_EQ(errorOf(client.write("more")), std::errc::broken_pipe);
    });
}

TEST(TcpStream, ANewSocketGetsNoEventOfTheOldOneWithItsNumber) {
    inFiber([] {
        StreamPair first = connectedPair();
        StreamPair second = connectedPair();
        Fiber<void> handler = spawn([&] {
            EXPECT_EQ(readUpTo(first.server, 1), "a");
            const int number = second.server.fd();
            second = {};
            StreamPair fresh = connectedPair();
            EXPECT_LE(fresh.client.fd(), number);
            std::array<char, 1> byte{};
            EXPECT_EQ(errorOf(fresh.client.read(byte, 5ms)), std::errc::timed_out);
            EXPECT_EQ(errorOf(fresh.server.read(byte, 5ms)), std::errc::timed_out);
        });
        yield();
        ASSERT_TRUE(first.client.writeAll("a") && second.client.writeAll("b"));
        handler.join();
    });
}

TEST(TcpStream, ADuplicateOfAClosedSocketCausesNoEvents) {
    inFiber([] {
        auto [client, server] = connectedPair();
        const detail::Descriptor duplicate{dup(server.fd())};
        server.close();
        ASSERT_TRUE(client.writeAll("to the duplicate"));
        expectOneSleep();
    });
}

TEST(TcpStream, AResetIsAnErrorWithNoSignalAndNoSpin) {
    ASSERT_NE(std::signal(SIGPIPE, SIG_DFL), SIG_ERR);
    inFiber([] {
        auto [client, server] = connectedPair();
        reset(client);
        expectOneSleep();
        const std::array<std::string_view, 2> pieces{"a", "b"};
        EXPECT_EQ(errorOf(server.write("x")), std::errc::connection_reset);
        EXPECT_EQ(errorOf(server.write("x")), std::errc::broken_pipe);
        EXPECT_EQ(errorOf(server.write(pieces)), std::errc::broken_pipe);
        EXPECT_EQ(errorOf(server.writeAll("x")), std::errc::broken_pipe);
    });
}

TEST(TcpStream, EachFiberGetsItsOwnError) {
    inFiber([] {
        const TcpListener taken = TcpListener::listen(loopback()).value();
        const Address closed = TcpListener::listen(loopback())->localAddress();
        const auto failThenYield = [](auto attempt) {
            return spawn([=] {
                const AtExit cleanUp{[] { yield(); }};
                return errorOf(attempt());
            });
        };
        auto refused = failThenYield([&] { return TcpStream::connect(closed); });
        auto inUse = failThenYield([&] { return TcpListener::listen(taken.localAddress()); });
        EXPECT_EQ(refused.join(), std::errc::connection_refused);
        EXPECT_EQ(inUse.join(), std::errc::address_in_use);
    });
}

TEST(TcpStream, NagleIsOffAtBothEnds) {
    inFiber([] {
        const StreamPair pair = connectedPair();
        for (const int fd : {pair.client.fd(), pair.server.fd()}) {
            int on = 0;
            socklen_t size = sizeof on;
            getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, &size);
            EXPECT_NE(on, 0);
        }
        EXPECT_EQ(pair.client.localAddress(), pair.server.peerAddress());
    });
}

TEST(TcpStream, KnowsItsPeerAfterAReset) {
    inFiber([] {
        for (const char* text : {"127.0.0.1:0", "[::1]:0"}) {
            const Address address = Address::parse(text).value();
            if (address.family() == Address::Family::Ipv6 && !TcpListener::listen(address)) continue;
            auto [client, server] = connectedPair(address);
            const Address peer = client.localAddress();
            reset(client);
            blockUntil(server, POLLHUP);
            EXPECT_EQ(server.peerAddress().toString(), peer.toString());
            server.close();
            EXPECT_EQ(server.peerAddress(), Address{});
        }
    });
}

} // namespace
} // namespace pinwheel::test
