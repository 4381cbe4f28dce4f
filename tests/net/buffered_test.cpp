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

TEST(BufferedStream, AFlushThatOnlyYieldsDoesNotKeepACloseFromSending) {
    inFiber([] {
        StreamPair pair = connectedPair();
        BufferedStream stream{std::move(pair.server)};
        const Fiber<void> flusher = spawn([&] {
            bool sent = true;
            while (sent) sent = stream.writeAll(".") && stream.flush();
        });
        yield();
        EXPECT_TRUE(stream.writeAll("bye"));
        stream.close();
        EXPECT_THAT(readUpTo(pair.client), testing::EndsWith(".bye"));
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
            for (std::size_t at = 0; at < data.size(); at += 1000) {
                EXPECT_TRUE(stream.writeAll(data.substr(at, 1000)));
                yield();
            }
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

TEST(BufferedStream, AssigningToItSendsWhatDestroyingItWould) {
    inFiber([] {
        StreamPair first = connectedPair();
        StreamPair second = connectedPair();
        BufferedStream stream{std::move(first.server)};
        BufferedStream other{std::move(second.server), {.autoFlush = false}};
        EXPECT_TRUE(second.client.writeAll("in") && other.fill());
        EXPECT_TRUE(stream.writeAll("old") && other.writeAll("new"));

        stream = std::move(other);
        EXPECT_EQ(readUpTo(first.client), "old");
        EXPECT_EQ(stream.buffered(), "in");
        stream.close();
        EXPECT_EQ(readUpTo(second.client), "new");
    });
}

TEST(BufferedStream, SurvivesAFailedAllocationInItsLastFlush) {
    struct Exhausted : TcpStream {
        Result<std::optional<std::size_t>> tryWrite(std::string_view) { throw std::bad_alloc{}; }
    };
    inFiber([] {
        auto [client, server] = connectedPair();
        {
            BufferedStream stream{Exhausted{std::move(server)}};
            EXPECT_TRUE(stream.writeAll("lost"));
        }
        EXPECT_EQ(readUpTo(client), "");
    });
}

TEST(BufferedStream, ReadUntilGoesOnFromWhereItTimedOut) {
    inFiber([] {
        auto [client, server] = connectedPair();
        BufferedStream stream{std::move(server)};
        EXPECT_TRUE(client.writeAll("ab,cdef\r") && stream.fill());
        EXPECT_EQ(errorOf(stream.readUntil("\r\n", 99, 0ms)), std::errc::timed_out);
        EXPECT_EQ(stream.readUntil(",", 99).value(), "ab"); // another delimiter is sought from the start

        // Only a second search of the same bytes would find this.
        std::string_view{"\r\n"}.copy(const_cast<char*>(stream.buffered().data()), 2);
        EXPECT_TRUE(client.writeAll("\n"));
        EXPECT_EQ(stream.readUntil("\r\n", 99).value(), "\r\nef");
    });
}

TEST(BufferedStream, OthersRunWhileItReadsWhatIsBuffered) {
    inFiber([] {
        auto [client, server] = connectedPair();
        BufferedStream stream{std::move(server)};
        constexpr std::size_t lines = 4000;
        EXPECT_TRUE(client.writeAll(std::string(lines, '\n')));
        while (stream.buffered().size() < lines) ASSERT_TRUE(stream.fill());

        Fiber<std::size_t> other = spawn([&] { return stream.buffered().size(); });
        for (std::size_t i = 0; i < lines; ++i) ASSERT_TRUE(stream.readUntil("\n", 0));
        EXPECT_GT(other.join(), 0U);
    });
}

TEST(ByteQueue, MovesFewBytesWhileItStaysNearlyFull) {
    const std::string piece(4096, 'x');
    constexpr std::size_t held = std::size_t{1} << 20U;
    detail::ByteQueue queue;
    queue.append(std::string(held, 'x'));
    std::size_t moved = 0;
    for (std::size_t passed = 0; passed < 4 * held; passed += piece.size()) {
        queue.consume(piece.size());
        const std::string_view before = queue.view();
        queue.append(piece);
        if (queue.view().data() != before.data()) moved += before.size();
    }
    EXPECT_LE(moved, 8 * held);
    EXPECT_EQ(queue.size(), held);
}

} // namespace
} // namespace pinwheel::test
