#include <support/sockets.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>

namespace pinwheel::test {
namespace {

TEST(Udp, CarriesBatchesAndEmptyAndOversizedDatagrams) {
    inFiber([] {
        UdpSocket server = UdpSocket::bind(loopback()).value();
        UdpSocket client = UdpSocket::connect(server.localAddress()).value();
        EXPECT_EQ(client.sendMany(std::array<OutgoingDatagram, 3>{{{"one"}, {""}, {"far too long"}}}).value(), 3U);

        std::array<std::array<char, 4>, 3> buffers{};
        std::array<IncomingDatagram, 3> got{{{buffers[0]}, {buffers[1]}, {buffers[2]}}};
        std::span<IncomingDatagram> left = got;
        while (!left.empty()) left = left.subspan(server.receiveMany(left).value());
        EXPECT_THAT((std::array{got[0].bytes(), got[1].bytes(), got[2].bytes()}), ElementsAre("one", "", "far "));
        EXPECT_THAT((std::array{got[0].truncated, got[1].truncated, got[2].truncated}),
                    ElementsAre(false, false, true));
        EXPECT_FALSE(server.tryReceive(buffers[0]).value());
        EXPECT_TRUE(server.send("back", got[0].from));
        EXPECT_EQ(client.receive(buffers[0]).value().bytes(), "back");
        EXPECT_EQ(errorOf(client.send(std::string(70'000, 'x'))), std::errc::message_size);
    });
}

TEST(Udp, ARefusalEndsOneCallAndACloseEndsAWait) {
    inFiber([] {
        UdpSocket server = UdpSocket::bind(loopback()).value();
        UdpSocket client = UdpSocket::connect(server.localAddress()).value();
        std::array<char, 8> buffer{};
        Fiber<std::error_code> waiter = spawn([&] { return errorOf(server.receive(buffer)); });
        yield();
        server.close();
        EXPECT_EQ(waiter.join(), Error::Closed);
        EXPECT_TRUE(client.send("anybody?"));
        EXPECT_EQ(errorOf(client.receive(buffer)), std::errc::connection_refused);
        EXPECT_EQ(errorOf(client.receive(buffer, 1ms)), std::errc::timed_out);
    });
}

TEST(Udp, SharesAPortOnlyWhenAsked) {
    inFiber([] {
        const UdpSocket first = UdpSocket::bind(loopback(), {.sharePort = true}).value();
        EXPECT_TRUE(UdpSocket::bind(first.localAddress(), {.sharePort = true}));
        EXPECT_EQ(errorOf(UdpSocket::bind(first.localAddress())), std::errc::address_in_use);
    });
}

TEST(Writability, ReturnsWhenThePeerReads) {
    inFiber([] {
        std::array<int, 2> fds{};
        ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds.data()), 0);
        const std::array ends{detail::Descriptor{fds[0]}, detail::Descriptor{fds[1]}};
        Source source = registerSource(fds[0]).value();
        EXPECT_TRUE(source.isOpen() && source.waitWritable());

        StreamPair pair = connectedPair();
        std::size_t sent = 0;
        while (const auto count = pair.client.tryWrite(std::string(1 << 20, 'x')).value()) sent += *count;
        EXPECT_FALSE(pair.client.isWritable());
        EXPECT_GT(pair.client.unsentBytes(), 0U);
        EXPECT_EQ(readUpTo(pair.server, sent).size(), sent);
        waitUntil([&] { return pair.client.isWritable(); });
    });
}

TEST(Ipv6, CarriesTcpAndUdp) {
    inFiber([] {
        const Address address = Address::parse("[::1]:0").value();
        Result<UdpSocket> udp = UdpSocket::bind(address);
        if (!udp) GTEST_SKIP() << "no IPv6 loopback: " << udp.error().message();
        std::array<char, 8> buffer{};
        EXPECT_TRUE(udp->send("six", udp->localAddress()));
        EXPECT_EQ(udp->receive(buffer).value().from, udp->localAddress());
        auto [client, server] = connectedPair(address);
        EXPECT_EQ(server.peerAddress(), client.localAddress());
    });
}

TEST(UnixSocket, AFullBacklogMakesConnectWait) {
    inFiber([] {
        const std::string path = std::filesystem::temp_directory_path() / ("pinwheel-" + std::to_string(getpid()));
        const Address address = Address::parse("unix:" + path).value();
        TcpListener listener = TcpListener::listen(address, {.backlog = 0}).value();
        const TcpStream first = TcpStream::connect(address).value();
        EXPECT_EQ(errorOf(TcpStream::connect(address, 5ms)), std::errc::timed_out);
        Fiber<bool> second = spawn([&] { return TcpStream::connect(address).has_value(); });
        yield();
        EXPECT_TRUE(listener.accept() && listener.accept() && second.join());
        listener.close();
        EXPECT_FALSE(std::filesystem::exists(path));
    });
}

TEST(UnixSocket, AssigningToAListenerRemovesOnlyItsOldPath) {
    inFiber([] {
        const std::string stem = std::filesystem::temp_directory_path() / ("pinwheel-" + std::to_string(getpid()));
        TcpListener listener = TcpListener::listen(Address::parse("unix:" + stem + "a").value()).value();
        listener = TcpListener::listen(Address::parse("unix:" + stem + "b").value()).value();
        EXPECT_FALSE(std::filesystem::exists(stem + "a"));
        EXPECT_TRUE(TcpStream::connect(listener.localAddress()) && listener.accept());
        listener = {};
        EXPECT_FALSE(std::filesystem::exists(stem + "b"));
    });
}

TEST(UnixSocket, APathEndsWhereItsAddressDoes) {
    inFiber([] {
        std::string path = std::filesystem::temp_directory_path() / ("pinwheel-" + std::to_string(getpid()));
        sockaddr_un native{.sun_family = AF_UNIX};
        path.resize(sizeof native.sun_path, 'x'); // which leaves no room for a zero
        path.copy(native.sun_path, path.size());
        const Address address{reinterpret_cast<const sockaddr*>(&native), sizeof native};
        EXPECT_EQ(address.toString(), "unix:" + path);
        TcpListener listener = TcpListener::listen(address).value();
        EXPECT_TRUE(std::filesystem::exists(path));
        listener.close();
        EXPECT_FALSE(std::filesystem::exists(path));
    });
}

TEST(UnixSocket, APlainClientReachesAnAbstractName) {
    inFiber([] {
        const std::string name = "pinwheel-" + std::to_string(getpid());
        TcpListener listener = TcpListener::listen(Address::parse("unix:@" + name).value()).value();
        sockaddr_un native{.sun_family = AF_UNIX};
        const auto size =
            static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.copy(native.sun_path + 1, name.size()));
        const detail::Descriptor client{socket(AF_UNIX, SOCK_STREAM, 0)};
        EXPECT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&native), size), 0);
        EXPECT_TRUE(listener.accept());
    });
}

TEST(Resolve, FindsLocalhostAndNamesWhatIsMalformed) {
    onShards(1, [] {
        const TcpServer server{loopback(), echo};
        TcpStream client =
            TcpStream::connect(" localhost : " + std::to_string(server.localAddress().port()), 60s).value();
        EXPECT_TRUE(echoes(client));
        EXPECT_THAT(resolve("[::1]:80").value(), ElementsAre(Address::parse("[::1]:80").value()));
        for (const char* text : {"localhost", "localhost:http", "localhost:65536", "::1:80"})
            EXPECT_EQ(errorOf(resolve(text)), Error::InvalidAddress) << text;
    });
}

TEST(SocketOptions, ReachTheKernel) {
    inFiber([] {
        auto [client, server] = connectedPair();
        EXPECT_TRUE(client.setOptions({.noDelay = false, .keepAlive = 1500ms, .resetOnClose = true}));
        const auto option = [fd = client.fd()](int name) {
            int value = -1;
            socklen_t size = sizeof value;
            EXPECT_EQ(getsockopt(fd, IPPROTO_TCP, name, &value, &size), 0);
            return value;
        };
        EXPECT_EQ(option(TCP_NODELAY), 0);
        EXPECT_EQ(option(TCP_KEEPIDLE), 2);
        EXPECT_EQ(errorOf(client.setOptions({.keepAlive = -5s})), std::errc::invalid_argument);
        client.close();
        std::array<char, 1> byte{};
        EXPECT_EQ(errorOf(server.read(byte)), std::errc::connection_reset);
    });
}

} // namespace
} // namespace pinwheel::test
