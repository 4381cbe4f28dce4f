#include <support/sockets.hpp>

namespace pinwheel::test {
namespace {

static_assert(Stream<TcpStream> && Stream<BufferedStream<TcpStream>>);

TEST(BufferedStream, ReadsTheSameHoweverTheInputIsSplit) {
    inFiber([] {
        constexpr std::string_view input = "one\r\n\r\n12345tail";
        for (std::size_t split = 0; split <= input.size(); ++split) {
            StreamPair pair = connectedPair();
            const Fiber<void> sender = spawn([&] {
                EXPECT_TRUE(pair.client.writeAll(input.substr(0, split)));
                sleepFor(1ms);
                EXPECT_TRUE(pair.client.writeAll(input.substr(split)) && pair.client.shutdownWrite());
            });
            BufferedStream stream{std::move(pair.server)};
            EXPECT_EQ(errorOf(stream.readUntil("\r\n", 2)), std::errc::message_size);
            EXPECT_EQ(stream.readUntil("\r\n", 3).value(), "one");
            EXPECT_EQ(stream.readUntil("\r\n", 0).value(), "");
            std::string five(5, ' ');
            EXPECT_TRUE(stream.readExactly(five));
            EXPECT_EQ(five, "12345");
            EXPECT_EQ(errorOf(stream.readExactly(five)), Error::EndOfStream);
            EXPECT_EQ(errorOf(stream.readUntil("\n", SIZE_MAX)), Error::EndOfStream);
            EXPECT_EQ(readUpTo(stream), "tail");
        }
    });
}

TEST(BufferedStream, GathersUntilAFlushOrAReadThatWaits) {
    inFiber([] {
        for (const bool autoFlush : {true, false}) {
            auto [client, server] = connectedPair();
            BufferedStream stream{std::move(server), {.autoFlush = autoFlush}};
            EXPECT_TRUE(client.writeAll("a\nb\nhalf"));
            for (int i = 0; i < 2; ++i) EXPECT_TRUE(stream.writeAll(stream.readUntil("\n", 9).value()));
            EXPECT_EQ(errorOf(client.awaitRequest(2ms)), std::errc::timed_out);
            EXPECT_EQ(errorOf(stream.readUntil("\n", 9, 2ms)), std::errc::timed_out);
            if (!autoFlush) {
                EXPECT_FALSE(client.isReadable());
                EXPECT_TRUE(stream.flush());
            }
            EXPECT_EQ(readUpTo(client, 2), "ab");
            EXPECT_EQ(stream.buffered(), "half");
        }
    });
}

TEST(BufferedStream, AReadersFlushAndAWritersKeepTheOrder) {
    onShards(1, [] {
        const TcpServer server{loopback(), echo, {.listen = {.socket = {.receiveBufferSize = 65536}}}};
        BufferedStream stream{TcpStream::connect(server.localAddress()).value()};
        const std::string data = patterned(2'000'000);
        const Fiber<void> writer = spawn([&] {
            for (std::size_t at = 0; at < data.size(); at += 1000, yield())
                EXPECT_TRUE(stream.writeAll(data.substr(at, 1000)));
            EXPECT_TRUE(stream.shutdownWrite());
        });
        EXPECT_TRUE(readUpTo(stream) == data);
    });
}

TEST(BufferedStream, GivesUpOnAPeerThatTakesNothing) {
    inFiber([] {
        auto [client, server] = connectedPair();
        BufferedStream stream{std::move(server), {.writeTimeout = 10ms}};
        EXPECT_EQ(errorOf(stream.writeAll(std::string(64 << 20, 'x'))), std::errc::timed_out);
        EXPECT_EQ(errorOf(stream.writeAll("x")), std::errc::broken_pipe);
    });
}

} // namespace
} // namespace pinwheel::test
