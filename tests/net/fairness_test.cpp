#include <support/sockets.hpp>

#include <fcntl.h>

#include <thread>

namespace pinwheel::test {
namespace {

/// While `hog` runs without ever having to wait, a timer fires and another socket is answered.
void expectOthersServedBeside(const std::function<void()>& hog) {
    onShards(1, [&] {
        auto [client, server] = connectedPair();
        const Fiber<void> echoer = spawn([&] { echo(std::move(server)); });
        const Fiber<void> hogging = spawn(hog);
        for (int i = 0; i < 20; ++i) {
            sleepFor(1ms);
            EXPECT_TRUE(echoes(client));
        }
        EXPECT_TRUE(hogging.handle().alive());
    });
}

TEST(Fairness, BesideAYieldLoop) {
    expectOthersServedBeside([] {
        for (;;) yield();
    });
}

TEST(Fairness, BesideAChannelPingPong) {
    expectOthersServedBeside([] {
        auto [ping, pinged] = channel<int>(1);
        auto [pong, ponged] = channel<int>(1);
        const Fiber<void> partner = spawn([&] {
            bool open = true;
            while (open) open = pinged.receive() && pong.send(0);
        });
        bool open = true;
        while (open) open = ping.send(0) && ponged.receive();
    });
}

TEST(Fairness, BesideAChannelThatNeverBlocks) {
    expectOthersServedBeside([] {
        auto [sender, receiver] = channel<int>(1);
        bool open = true;
        while (open) open = sender.send(0) && receiver.receive();
    });
}

TEST(Fairness, BesideAnAlwaysReadySocket) {
    expectOthersServedBeside([] {
        auto [client, server] = connectedPair();
        client.close();
        std::array<char, 1> byte{};
        Result<std::size_t> count;
        while (count) count = server.read(byte); // the end of the stream, for ever
    });
}

TEST(Fairness, BesideAnAcceptBurst) {
    expectOthersServedBeside([] {
        const Address address = Address::parse("unix:@pinwheel-burst-" + std::to_string(getpid())).value();
        TcpListener listener = TcpListener::listen(address).value();
        bool accepted = true;
        while (accepted) accepted = TcpStream::connect(address) && listener.accept();
    });
}

TEST(Fairness, BesideAnAlwaysReadyTask) {
    struct AlwaysReady {
        Source source = Source::inMemory();
        Tick tick() {
            source.setReadable();
            return source.isReadable() ? Tick::WouldBlock : Tick::Final;
        }
    };
    expectOthersServedBeside([] {
        schedule(AlwaysReady{});
        waitForEver();
    });
}

TEST(Fairness, ASocketsWriteTakesEffectBeforeItYields) {
    inFiber([] {
        StreamPair pair = connectedPair();
        UdpSocket receiver = UdpSocket::bind(loopback()).value();
        UdpSocket sender = UdpSocket::connect(receiver.localAddress()).value();
        const auto sendInTurn = [](const std::function<bool(std::string_view)>& send) {
            const std::string bytes = patterned(120);
            std::size_t next = 0;
            Scope senders;
            for (int fiber = 0; fiber < 3; ++fiber) {
                senders.spawn([&] {
                    for (int i = 0; i < 40; ++i) {
                        const std::string_view byte = std::string_view{bytes}.substr(next, 1);
                        ++next;
                        EXPECT_TRUE(send(byte));
                    }
                });
            }
            EXPECT_TRUE(senders.join());
        };

        sendInTurn([&](std::string_view byte) { return pair.client.write(byte).has_value(); });
        EXPECT_EQ(readUpTo(pair.server, 120), patterned(120));
        sendInTurn([&](std::string_view byte) { return pair.client.writeAll(byte).has_value(); });
        EXPECT_EQ(readUpTo(pair.server, 120), patterned(120));

        sendInTurn([&](std::string_view byte) { return sender.send(byte).has_value(); });
        std::string received(120, '\0');
        for (char& byte : received) EXPECT_TRUE(receiver.receive({&byte, 1}));
        EXPECT_EQ(received, patterned(120));
    });
}

TEST(Sources, AUsersDescriptorWorksInBothStyles) {
    inFiber([] {
        std::array<int, 2> ends{};
        ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
        const detail::Descriptor readEnd{ends[0]};
        const detail::Descriptor writeEnd{ends[1]};
        Source source = registerSource(ends[0]).value();
        EXPECT_EQ(errorOf(source.waitReadable(1ms)), std::errc::timed_out);

        struct Reader {
            Source& source;
            int fd;
            Promise<char> promise;
            Tick tick() {
                char byte = 0;
                if (!source.isReadable()) return Tick::WouldBlock;
                const ssize_t count = read(fd, &byte, 1);
                if (count == 1) {
                    promise.setValue(byte);
                    return Tick::Final;
                }
                source.unsetReadable();
                return Tick::WouldBlock;
            }
        } reader{source, ends[0], {}};
        Future<char> byte = reader.promise.future();
        schedule(std::move(reader));
        settle();
        ASSERT_EQ(write(ends[1], "x", 1), 1);
        EXPECT_TRUE(source.waitReadable());
        EXPECT_EQ(byte.receive(), 'x');
    });
}

TEST(Sources, WaitAnyIsNotFooledByAFreshOrDrainedSocket) {
    inFiber([] {
        TcpListener listener = TcpListener::listen(loopback()).value();
        TcpStream client = TcpStream::connect(listener.localAddress()).value();
        EXPECT_EQ(waitAny({client, listener}), 1U);
        TcpStream server = listener.accept().value();
        ASSERT_TRUE(server.writeAll("ab"));
        EXPECT_EQ(waitAny({listener, server, client}), 2U);
        EXPECT_EQ(readUpTo(client, 2), "ab");
        EXPECT_EQ(errorOf(waitAny({listener, server, client}, 1ms)), std::errc::timed_out);
    });
}

} // namespace
} // namespace pinwheel::test
