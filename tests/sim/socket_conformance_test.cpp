#include "conformance.hpp"

#include <platform/socket_platform.hpp>
#include <socket/stream_access.hpp>

#include <pinwheel/core/file_system.hpp>

namespace pinwheel::test {
namespace {

class Sockets : public OnBothKernels {
protected:
    [[nodiscard]] Address unixAddress(const std::string& name = "socket") const {
        return Address::parse("unix:" + path(name)).value();
    }

    static Result<std::size_t> readSome(TcpStream& stream, Deadline deadline = 60s) {
        std::array<char, 64> buffer{};
        return stream.read(buffer, deadline);
    }

    static void awaitReset(const TcpStream& stream) {
        waitUntil([&] { return detail::socketPlatform().peerAddress(stream.fd()) == Address{}; });
    }
};
INSTANTIATE_TEST_SUITE_P(, Sockets, bothKernels, nameOfKernel);

TEST_P(Sockets, CarryBulkDataBothWaysAndEndWithAHalfClose) {
    const std::string data = patterned(1'500'000);
    run([&] {
        for (const Address& address : {loopback(), unixAddress()}) {
            auto [client, server] = connectedPair(address);
            EXPECT_EQ(client.localAddress(), server.peerAddress());
            EXPECT_EQ(client.peerAddress(), server.localAddress());
            Fiber<void> echoer = spawn([&] { echo(std::move(server)); });
            const std::array<std::string_view, 2> pieces{std::string_view{data}.substr(0, 7),
                                                         std::string_view{data}.substr(7)};
            Fiber<bool> writer = spawn([&] { return client.writeAll(pieces) && client.shutdownWrite(); });
            EXPECT_TRUE(readUpTo(client) == data);
            EXPECT_TRUE(writer.join());
            EXPECT_EQ(errorOf(client.write("x")), std::errc::broken_pipe);
        }
    });
}

TEST_P(Sockets, TellTheAgeOfInputThatCameBeforeTheAccept) {
    run([&] {
        TcpListener listener = TcpListener::listen(loopback()).value();
        detail::setOption(listener.fd(), SOL_SOCKET, SO_TIMESTAMPNS, 1).value();
        std::optional<Duration> age;
        while (!age) { // Linux begins to stamp packets a moment after the first socket asks
            TcpStream client = TcpStream::connect(listener.localAddress()).value();
            const Clock::time_point sent = now();
            client.writeAll("x").value();
            waitUntil([&] { return detail::unacknowledgedBytesOf(client.fd()) == 0; });
            sleepFor(20ms);
            const TcpStream server = listener.accept().value();
            std::array<char, 8> buffer{};
            ASSERT_EQ(detail::socketPlatform().receiveWithAge(server.fd(), buffer, age), 1);
            EXPECT_THAT(age.value_or(20ms), testing::AllOf(testing::Ge(19ms), testing::Le(now() - sent + 1ms)));
        }
    });
}

TEST_P(Sockets, CanBeAdoptedOnlyIfTheyListen) {
    run([&] {
        for (const Address& address : {loopback(), unixAddress()}) {
            TcpListener original = TcpListener::listen(address).value();
            TcpStream client = TcpStream::connect(original.localAddress()).value();
            EXPECT_EQ(errorOf(TcpListener::adopt(client.fd())), std::errc::invalid_argument);
            waitUntil([&] { return original.isReadable(); });
            TcpListener adopted =
                TcpListener::adopt(detail::StreamAccess::socketOf(original).release().release()).value();
            EXPECT_EQ(adopted.accept().value().localAddress(), client.peerAddress());
        }
        const UdpSocket datagrams = UdpSocket::bind(loopback()).value();
        EXPECT_EQ(errorOf(TcpListener::adopt(datagrams.fd())), std::errc::invalid_argument);
        EXPECT_EQ(errorOf(TcpListener::adopt(-1)), std::errc::bad_file_descriptor);
    });
}

TEST_P(Sockets, BlockAWriterWhoseReaderIsBehindAndDeliverItAllAfterAClose) {
    run([&] {
        for (const Address& address : {loopback(), unixAddress()}) {
            auto [client, server] = connectedPair(address);
            EXPECT_TRUE(client.setOptions({.sendBufferSize = 8192}));
            const std::string block(20'000, 'x');
            std::size_t sent = 0;
            while (const Result<std::size_t> count = client.write(block, 50ms)) sent += *count;
            EXPECT_LT(sent, 20'000'000U);
            EXPECT_FALSE(client.isWritable());
            client.close();
            EXPECT_EQ(readUpTo(server).size(), sent);
            EXPECT_EQ(readSome(server), 0U);
        }
    });
}

TEST_P(Sockets, WakeAWriterWhoseBufferHasBeenEnlarged) {
    run([&] {
        auto [client, server] = connectedPair();
        EXPECT_TRUE(client.setOptions({.sendBufferSize = 4096}));
        const std::string block(20'000, 'x');
        while (client.write(block, 50ms)) continue;
        Fiber<bool> writer = spawn([&] { return client.write(block).has_value(); });
        yield();
        EXPECT_TRUE(client.setOptions({.sendBufferSize = 200'000}));
        EXPECT_TRUE(writer.join());
    });
}

TEST_P(Sockets, ResetWhenClosedWithUnreadInput) {
    run([&] {
        for (const Address& address : {loopback(), unixAddress()}) {
            auto [client, server] = connectedPair(address);
            EXPECT_TRUE(client.writeAll("unread") && server.writeAll("last words"));
            waitUntil(
                [&] { return detail::unreadBytesOf(server.fd()) == 6 && detail::unreadBytesOf(client.fd()) == 10; });
            server.close();
            EXPECT_EQ(readUpTo(client, 10), "last words");
            EXPECT_EQ(errorOf(readSome(client)), std::errc::connection_reset);
            EXPECT_EQ(readSome(client), 0U);
            EXPECT_EQ(errorOf(client.write("x")), std::errc::broken_pipe);
        }
    });
}

TEST_P(Sockets, TakeOneWriteToAClosedTcpPeerButNoneToAUnixOne) {
    run([&] {
        auto [client, server] = connectedPair();
        server.close();
        EXPECT_EQ(readSome(client), 0U);
        EXPECT_EQ(client.write("x"), 1U);
        awaitReset(client);
        EXPECT_EQ(readSome(client), 0U);
        EXPECT_EQ(errorOf(client.write("x")), std::errc::broken_pipe);

        StreamPair local = connectedPair(unixAddress());
        local.server.close();
        EXPECT_EQ(errorOf(local.client.write("x")), std::errc::broken_pipe);
    });
}

TEST_P(Sockets, ReportAResetOnceAndStillKnowThePeer) {
    run([&] {
        auto [client, server] = connectedPair();
        const Address peer = client.localAddress();
        EXPECT_TRUE(client.setOptions({.resetOnClose = true}));
        client.close();
        awaitReset(server);
        EXPECT_EQ(server.peerAddress(), peer);
        EXPECT_EQ(errorOf(server.write("x")), std::errc::connection_reset);
        EXPECT_EQ(errorOf(server.write("x")), std::errc::broken_pipe);
        EXPECT_EQ(errorOf(server.shutdownWrite()), std::errc::not_connected);

        StreamPair pair = connectedPair();
        EXPECT_TRUE(detail::resetConnection(pair.client.fd()));
        EXPECT_EQ(errorOf(readSome(pair.server)), std::errc::connection_reset);
        EXPECT_EQ(errorOf(readSome(pair.client)), std::errc::connection_reset);
    });
}

TEST_P(Sockets, AreQueuedUntilAcceptedAndResetIfTheListenerCloses) {
    run([&] {
        for (const Address& address : {loopback(), unixAddress()}) {
            TcpListener listener = TcpListener::listen(address, {.backlog = 1}).value();
            const Address bound = listener.localAddress();
            TcpStream first = TcpStream::connect(bound).value();
            TcpStream second = TcpStream::connect(bound).value();
            EXPECT_EQ(errorOf(TcpStream::connect(bound, 50ms)), std::errc::timed_out);

            EXPECT_TRUE(first.writeAll("early"));
            first.close();
            TcpStream accepted = listener.accept().value();
            EXPECT_EQ(readUpTo(accepted), "early");
            listener.close();
            EXPECT_EQ(errorOf(readSome(second)), std::errc::connection_reset);
            const bool isUnix = address.family() == Address::Family::Unix;
            EXPECT_EQ(errorOf(TcpStream::connect(bound)),
                      isUnix ? std::errc::no_such_file_or_directory : std::errc::connection_refused);
        }
    });
}

TEST_P(Sockets, ShareAPortOnlyWhenAllAsk) {
    run([&] {
        const TcpListener alone = TcpListener::listen(loopback()).value();
        const std::uint16_t port = alone.localAddress().port();
        EXPECT_EQ(errorOf(TcpListener::listen(alone.localAddress(), {.sharePort = true})), std::errc::address_in_use);
        EXPECT_EQ(errorOf(TcpListener::listen(anyHost(port))), std::errc::address_in_use);
        EXPECT_EQ(errorOf(TcpListener::listen(Address::parse("192.0.2.1:0").value())),
                  std::errc::address_not_available);

        TcpListener one = TcpListener::listen(loopback(), {.sharePort = true}).value();
        TcpListener other = TcpListener::listen(one.localAddress(), {.sharePort = true}).value();
        std::vector<TcpStream> clients;
        for (int i = 0; i < 64; ++i) clients.push_back(TcpStream::connect(one.localAddress()).value());
        EXPECT_TRUE(one.accept(60s) && other.accept(60s));
    });
}

TEST_P(Sockets, OfIpv6TakeIpv4TooUnlessToldNotTo) {
    run([&] {
        Result<TcpListener> sixOnly = TcpListener::listen(Address::parse("[::1]:0").value(), {.ipv6Only = true});
        if (!sixOnly) GTEST_SKIP() << "no IPv6 loopback: " << sixOnly.error().message();
        const TcpStream client = TcpStream::connect(sixOnly->localAddress()).value();
        EXPECT_EQ(sixOnly->accept()->peerAddress(), client.localAddress());

        TcpListener mapped = TcpListener::listen(Address::parse("[::ffff:127.0.0.1]:0").value()).value();
        const std::string port = std::to_string(mapped.localAddress().port());
        const TcpStream four = TcpStream::connect("127.0.0.1:" + port).value();
        EXPECT_EQ(mapped.accept()->peerAddress().toString(),
                  "[::ffff:127.0.0.1]:" + std::to_string(four.localAddress().port()));
    });
}

TEST_P(Sockets, OfUnixHaveFilesOrAbstractNames) {
    run([&] {
        TcpListener listener = TcpListener::listen(unixAddress()).value();
        EXPECT_FALSE(statFile(path("socket"))->isRegular);
        EXPECT_EQ(errorOf(File::open(path("socket"))), std::errc::no_such_device_or_address);
        EXPECT_EQ(errorOf(TcpListener::listen(unixAddress())), std::errc::address_in_use);
        EXPECT_EQ(errorOf(TcpListener::listen(unixAddress("no/such"))), std::errc::no_such_file_or_directory);

        EXPECT_TRUE(renameFile(path("socket"), path("moved")) && TcpStream::connect(unixAddress("moved")));
        listener.close();
        EXPECT_EQ(errorOf(TcpStream::connect(unixAddress("moved"))), std::errc::connection_refused);
        EXPECT_TRUE(TcpListener::listen(unixAddress("moved")));

        const Address abstract = Address::parse("unix:@" + directory).value();
        EXPECT_EQ(errorOf(TcpStream::connect(abstract)), std::errc::connection_refused);
        listener = TcpListener::listen(abstract).value();
        EXPECT_EQ(errorOf(TcpListener::listen(abstract)), std::errc::address_in_use);
        EXPECT_EQ(TcpStream::connect(abstract)->localAddress().toString(), "unix:");
    });
}

TEST_P(Sockets, RefuseOptionsOfAnotherKind) {
    run([&] {
        EXPECT_EQ(errorOf(connectedPair(unixAddress()).client.setOptions({.noDelay = true})),
                  std::errc::operation_not_supported);
        EXPECT_EQ(errorOf(UdpSocket::bind(loopback())->setOptions({.noDelay = true})), std::errc::no_protocol_option);
        EXPECT_EQ(errorOf(connectedPair().client.setOptions({.keepAlive = 10h})), std::errc::invalid_argument);
    });
}

TEST_P(Sockets, OfUdpKeepDatagramsWholeOrCutThem) {
    run([&] {
        UdpSocket server = UdpSocket::bind(loopback()).value();
        UdpSocket client = UdpSocket::connect(server.localAddress()).value();
        EXPECT_EQ(client.sendMany(std::array<OutgoingDatagram, 3>{{{"one"}, {""}, {"far too long"}}}), 3U);

        std::array<std::array<char, 4>, 3> buffers{};
        std::array<IncomingDatagram, 3> got{{{buffers[0]}, {buffers[1]}, {buffers[2]}}};
        std::span<IncomingDatagram> left = got;
        while (!left.empty()) left = left.subspan(server.receiveMany(left).value());
        EXPECT_THAT((std::array{got[0].bytes(), got[1].bytes(), got[2].bytes()}), ElementsAre("one", "", "far "));
        EXPECT_TRUE(!got[0].truncated && got[2].truncated);
        EXPECT_EQ(got[0].from, client.localAddress());

        EXPECT_EQ(errorOf(client.send(std::string(65'508, 'x'))), std::errc::message_size);
        EXPECT_EQ(errorOf(server.send("to whom?")), std::errc::destination_address_required);
        EXPECT_TRUE(UdpSocket::bind(loopback())->send("a stranger", client.localAddress()));
        EXPECT_EQ(errorOf(client.receive(buffers[0], 20ms)), std::errc::timed_out);
    });
}

TEST_P(Sockets, OfUdpDropWhatDoesNotFitAndHearOfARefusalOnce) {
    run([&] {
        UdpSocket server = UdpSocket::bind(loopback()).value();
        EXPECT_TRUE(server.setOptions({.receiveBufferSize = 4096}));
        UdpSocket client = UdpSocket::connect(server.localAddress()).value();
        for (int i = 0; i < 100; ++i) EXPECT_TRUE(client.send("x"));
        sleepFor(20ms);
        std::array<char, 8> buffer{};
        int received = 0;
        while (server.tryReceive(buffer).value()) ++received;
        EXPECT_THAT(received, testing::AllOf(testing::Gt(0), testing::Lt(50)));

        server.close();
        EXPECT_TRUE(client.send("anybody?"));
        EXPECT_EQ(errorOf(client.receive(buffer)), std::errc::connection_refused);
        EXPECT_EQ(errorOf(client.receive(buffer, 1ms)), std::errc::timed_out);
    });
}

} // namespace
} // namespace pinwheel::test
