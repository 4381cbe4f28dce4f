// Addresses, options, listeners and datagrams.

#include <pinwheel/net.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

TEST(Sockets, Addresses) {
    const Address address = Address::parse("127.0.0.1:80").value();
    EXPECT_TRUE(address.port() == 80);
    EXPECT_TRUE(address.toString() == "127.0.0.1:80");
    EXPECT_TRUE(Address(address.data(), address.size()) == address);
    EXPECT_TRUE(address.family() == Address::Family::Ipv4);
    EXPECT_TRUE(Address{}.family() == Address::Family::None);
    EXPECT_TRUE(Address::parse(":80")->family() == Address::Family::Ipv4);
    EXPECT_TRUE(Address::parse("[::1]:80")->family() == Address::Family::Ipv6);
    EXPECT_TRUE(Address::parse("unix:/path")->family() == Address::Family::Unix);
    EXPECT_TRUE(Address::parse("unix:@name")->family() == Address::Family::Unix);
    EXPECT_TRUE(Address::parse("what").error() == Error::InvalidAddress);

    Reactor{}.run([&] {
        EXPECT_TRUE(resolve("127.0.0.1:80").value() == std::vector{address});
        EXPECT_TRUE(resolve("127.0.0.1:80", 1h));
    });
}

TEST(Sockets, SocketOptionsInOrder) {
    const SocketOptions options{true, 1s, false, 2, 3, true};
    EXPECT_TRUE(options.noDelay == true);
    EXPECT_TRUE(options.keepAlive == 1s);
    EXPECT_TRUE(options.resetOnClose == false);
    EXPECT_TRUE(options.sendBufferSize == 2);
    EXPECT_TRUE(options.receiveBufferSize == 3);
    EXPECT_TRUE(options.broadcast == true);
}

TEST(Sockets, ListenOptionsInOrder) {
    const ListenOptions options{1, true, false, {.sendBufferSize = 2}};
    EXPECT_TRUE(options.backlog == 1);
    EXPECT_TRUE(options.sharePort);
    EXPECT_FALSE(options.ipv6Only);
    EXPECT_TRUE(options.socket.sendBufferSize == 2);
}

TEST(Sockets, Listeners) {
    Reactor{}.run([] {
        TcpListener listener;
        listener = TcpListener::listen(*Address::parse("127.0.0.1:0"), {.backlog = 8}).value();
        const Result<std::optional<TcpStream>> early = listener.tryAccept();
        EXPECT_FALSE(early.value());
        EXPECT_FALSE(listener.isReadable());

        const Address address = listener.localAddress();
        const std::array clients{TcpStream::connect(address), TcpStream::connect(address, 1h),
                                 TcpStream::connect(address.toString()), TcpStream::connect(address.toString(), 1h)};
        for (const Result<TcpStream>& client : clients) {
            EXPECT_TRUE(client.value().peerAddress() == address);
            EXPECT_TRUE(listener.accept(1h).value().localAddress() == address);
        }
        listener.close();
        EXPECT_TRUE(listener.fd() == -1);
    });
}

TEST(Sockets, DatagramFieldsInOrder) {
    const Address address = *Address::parse("127.0.0.1:80");
    std::string room = "abc";
    const IncomingDatagram incoming{room, 2, true, address};
    EXPECT_TRUE(incoming.buffer.size() == 3);
    EXPECT_TRUE(incoming.size == 2);
    EXPECT_TRUE(incoming.truncated);
    EXPECT_TRUE(incoming.from == address);
    EXPECT_TRUE(incoming.bytes() == "ab");

    const OutgoingDatagram outgoing{"abc", address};
    EXPECT_TRUE(outgoing.bytes == "abc");
    EXPECT_TRUE(outgoing.to == address);
    EXPECT_TRUE(BindOptions{true}.sharePort);
}

TEST(Sockets, Datagrams) {
    static_assert(UdpSocket::maxBatch >= 64);
    Reactor{}.run([] {
        UdpSocket server;
        server = UdpSocket::bind(*Address::parse("127.0.0.1:0"), {.sharePort = false}).value();
        EXPECT_TRUE(server.setOptions({.receiveBufferSize = 1 << 16}));
        std::array<char, 8> room{};
        std::array incoming{IncomingDatagram{room}};
        EXPECT_FALSE(server.isReadable());
        EXPECT_FALSE(server.tryReceive(room).value());
        EXPECT_FALSE(server.tryReceiveMany(incoming).value());

        const Address to = server.localAddress();
        UdpSocket connected = UdpSocket::connect(to).value();
        EXPECT_TRUE(connected.send("a"));
        EXPECT_TRUE(connected.send("a", 1h));
        EXPECT_TRUE(connected.trySend("a") == true);
        UdpSocket unconnected = UdpSocket::bind(*Address::parse("127.0.0.1:0")).value();
        EXPECT_TRUE(unconnected.send("a", to));
        EXPECT_TRUE(unconnected.send("a", to, 1h));
        EXPECT_TRUE(unconnected.trySend("a", to) == true);
        const std::array outgoing{OutgoingDatagram{"a", to}};
        EXPECT_TRUE(unconnected.sendMany(outgoing) == 1U);
        EXPECT_TRUE(unconnected.sendMany(outgoing, 1h) == 1U);
        EXPECT_TRUE(unconnected.trySendMany(outgoing).value() == 1U);

        EXPECT_TRUE(server.receive(room).value().bytes() == "a");
        EXPECT_TRUE(server.receive(room, 1h).value().bytes() == "a");
        EXPECT_TRUE(server.receiveMany(incoming) == 1U);
        EXPECT_TRUE(server.receiveMany(incoming, 1h) == 1U);
        server.close();
        EXPECT_TRUE(server.fd() == -1);
    });
}

static_assert(std::regular<Address> && std::movable<TcpListener> && std::movable<UdpSocket>);
