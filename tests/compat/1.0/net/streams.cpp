// Plain, buffered and encrypted streams, and one of the user's own.

#include <pinwheel/net.hpp>

#include <gtest/gtest.h>

using namespace pinwheel;
using namespace std::chrono_literals;

namespace {

std::pair<TcpStream, TcpStream> connectedPair() {
    TcpListener listener = TcpListener::listen(*Address::parse("127.0.0.1:0")).value();
    TcpStream client = TcpStream::connect(listener.localAddress()).value();
    return {std::move(client), listener.accept().value()};
}

/// Makes each call of the concept, with a deadline and without.
template <Stream S>
void useAsStreams(S& writer, S& reader) {
    std::array<char, 1> byte{};
    EXPECT_FALSE(reader.tryRead(byte).value());
    EXPECT_FALSE(reader.draining());

    EXPECT_TRUE(writer.write("a") == 1U);
    EXPECT_TRUE(writer.write("b", 1h) == 1U);
    EXPECT_TRUE(writer.tryWrite("c").value() == 1U);
    EXPECT_TRUE(writer.writeAll("d"));
    EXPECT_TRUE(writer.writeAll("e", 1h));
    EXPECT_TRUE(writer.shutdownWrite());

    EXPECT_TRUE(reader.awaitRequest());
    EXPECT_TRUE(reader.awaitRequest(1h));
    EXPECT_TRUE(reader.isReadable());
    std::string all;
    while (reader.read(byte) == 1U) all += byte[0];
    EXPECT_TRUE(all == "abcde");

    EXPECT_TRUE(reader.shutdownWrite(1h));
    EXPECT_TRUE(writer.read(byte, 1h) == 0U);
    writer.close();
}

/// Has what the concept asks for, and no more. It is empty, and takes whatever is written.
struct NullStream {
    Result<std::size_t> read(std::span<char>, Deadline) { return 0; }
    Result<std::optional<std::size_t>> tryRead(std::span<char>) { return 0; }
    Result<std::size_t> write(std::string_view bytes, Deadline) {
        written += bytes;
        return bytes.size();
    }
    Result<std::optional<std::size_t>> tryWrite(std::string_view bytes) { return *write(bytes, {}); }
    Result<void> writeAll(std::string_view bytes, Deadline) {
        written += bytes;
        return {};
    }
    Result<void> awaitRequest(Deadline) { return {}; }
    Result<void> shutdownWrite(Deadline) { return {}; }
    bool isReadable() const { return true; }
    bool draining() const { return false; }
    void close() { closed = true; }

    std::string written;
    bool closed = false;
};

} // namespace

TEST(Streams, Tcp) {
    Reactor{}.run([] {
        auto [client, server] = connectedPair();
        EXPECT_TRUE(client.setOptions({.noDelay = true}));
        EXPECT_TRUE(client.unsentBytes() == 0);
        EXPECT_TRUE(client.moveTo(0).error() == std::errc::operation_not_supported);
        useAsStreams(client, server);
        EXPECT_TRUE(TcpStream{}.fd() == -1);
    });
}

TEST(Streams, TcpInPieces) {
    Reactor{}.run([] {
        auto [client, server] = connectedPair();
        const std::array<std::string_view, 2> pieces{"a", "b"};
        EXPECT_TRUE(client.write(pieces) == 2U);
        EXPECT_TRUE(client.write(pieces, 1h) == 2U);
        EXPECT_TRUE(client.tryWrite(pieces).value() == 2U);
        EXPECT_TRUE(client.writeAll(pieces));
        EXPECT_TRUE(client.writeAll(pieces, 1h));
        EXPECT_TRUE(client.isWritable());
    });
}

TEST(Streams, Buffered) {
    Reactor{}.run([] {
        auto [client, server] = connectedPair();
        BufferedStream writer{std::move(client)};
        BufferedStream<TcpStream> reader{std::move(server), {.autoFlush = false}};
        useAsStreams(writer, reader);
    });
}

TEST(Streams, LinesAndFrames) {
    Reactor{}.run([] {
        auto [client, server] = connectedPair();
        BufferedStream writer{std::move(client)};
        BufferedStream reader{TcpStream{}};
        reader = BufferedStream{std::move(server)};

        EXPECT_TRUE(writer.writeAll("-"));
        EXPECT_TRUE(writer.flush());
        EXPECT_TRUE(reader.fill() == 1U);
        EXPECT_TRUE(reader.buffered() == "-");
        reader.consume(1);

        EXPECT_TRUE(writer.writeAll("one\ntwo\nabcd"));
        EXPECT_TRUE(writer.flush(1h));
        EXPECT_TRUE(writer.tryFlush() == true);
        EXPECT_TRUE(reader.readUntil("\n", 80) == "one");
        EXPECT_TRUE(reader.readUntil("\n", 80, 1h) == "two");
        std::string frame(2, ' ');
        EXPECT_TRUE(reader.readExactly(frame));
        EXPECT_TRUE(reader.readExactly(frame, 1h));
        EXPECT_TRUE(frame == "cd");
        EXPECT_TRUE(reader.fill(1us).error() == std::errc::timed_out);
        EXPECT_TRUE(reader.moveTo(0).error() == std::errc::operation_not_supported);
        EXPECT_TRUE(reader.moveTo(0, 1h).error() == std::errc::operation_not_supported);
    });
}

TEST(Streams, BufferOptionsInOrder) {
    const BufferOptions options{false, 1s};
    EXPECT_FALSE(options.autoFlush);
    EXPECT_TRUE(options.writeTimeout == 1s);
}

TEST(Streams, OfTheUsersOwn) {
    Reactor{}.run([] {
        BufferedStream buffered{NullStream{}};
        EXPECT_TRUE(buffered.writeAll("last"));
        closeGracefully(buffered);
        EXPECT_TRUE(buffered.inner().written == "last");

        NullStream plain;
        closeGracefully(plain, 1h);
        EXPECT_TRUE(plain.closed);
    });
}

TEST(Streams, TlsClientOptionsInOrder) {
    const TlsClientOptions options{"file", false};
    EXPECT_TRUE(options.caFile == "file");
    EXPECT_FALSE(options.verifyPeer);
}

#if defined(CERTIFICATE_FILE) && !defined(PINWHEEL_TLS)
#error "A build with TLS defines PINWHEEL_TLS for its users"
#endif

#ifdef PINWHEEL_TLS
TEST(Streams, Tls) {
    const TlsContext serving = TlsContext::server(CERTIFICATE_FILE, KEY_FILE);
    const TlsContext trusting = TlsContext::client({.caFile = CERTIFICATE_FILE});
    const ssl_ctx_st* context = trusting.native();
    EXPECT_TRUE(context != TlsContext::client().native());

    Reactor{}.run([&] {
        std::pair<TcpStream, TcpStream> ends = connectedPair();
        Fiber<Result<TlsStream>> accepting = spawn([&] { return TlsStream::accept(std::move(ends.second), serving); });
        TlsStream client;
        client = TlsStream::connect(std::move(ends.first), trusting, "localhost").value();
        TlsStream server = accepting.join().value();

        const ssl_st* session = client.native();
        EXPECT_TRUE(session != nullptr);
        EXPECT_TRUE(client.peerAddress() == server.localAddress());
        EXPECT_TRUE(client.setOptions({.noDelay = true}));
        useAsStreams(client, server);

        ends = connectedPair();
        EXPECT_TRUE(TlsStream::accept(std::move(ends.second), serving, 1ms).error() == std::errc::timed_out);
        EXPECT_FALSE(TlsStream::connect(std::move(ends.first), trusting, "localhost", 1h));
    });
}
#endif
