// Every socket and stream, as a case of the conformance test. source_conformance.hpp says what a case is.

#include "forwarding_platform.hpp"
#include "source_conformance.hpp"

#include <http/ws/session.hpp>
#include <socket/stream_access.hpp>
#include <support/certificates.hpp>
#include <support/sockets.hpp>

#include <unistd.h>

namespace pinwheel::test::conformance {
namespace {

/// The stream under test, and its peer.
template <Stream Near, Stream Far>
struct Connection {
    Near near;
    Far far;
};

auto overTcp() {
    StreamPair pair = connectedPair();
    return Connection<TcpStream, TcpStream>{std::move(pair.server), std::move(pair.client)};
}

/// TCP makes room by itself as acknowledgements come. A Unix socket that is full stays so until its peer reads.
auto overUnix() {
    StreamPair pair = connectedPair(Address::parse("unix:@pinwheel-sources-" + std::to_string(getpid())).value());
    return Connection<TcpStream, TcpStream>{std::move(pair.server), std::move(pair.client)};
}

auto withBuffers() {
    auto [near, far] = overUnix();
    return Connection<BufferedStream<TcpStream>, TcpStream>{BufferedStream{std::move(near)}, std::move(far)};
}

auto overHttpTransport() {
    auto [near, far] = overUnix();
    return Connection<detail::Transport, TcpStream>{detail::Transport{std::move(near)}, std::move(far)};
}

#ifdef PINWHEEL_TLS
auto overTls() {
    const Certificate certificate;
    const TlsContext server = TlsContext::server(certificate.file(), certificate.keyFile());
    const TlsContext client = TlsContext::client({.caFile = certificate.file()});
    auto plain = overUnix();
    auto accepting = spawn([&] { return TlsStream::accept(std::move(plain.near), server).value(); });
    TlsStream far = TlsStream::connect(std::move(plain.far), client, "localhost").value();
    return Connection<TlsStream, TlsStream>{accepting.join(), std::move(far)};
}
#endif

template <auto Connect>
struct Reading {
    decltype(Connect()) ends = Connect();
    std::array<char, 1> byte{};
    auto tryUse() { return ends.near.tryRead(byte); }
    void makeReady() { EXPECT_TRUE(ends.far.writeAll("ab")); }
    void close() { ends.near.close(); }
    auto& readable() { return ends.near; }
};

template <auto Connect>
struct ReadingToTheEnd : Reading<Connect> {
    void makeReady() { EXPECT_TRUE(this->ends.far.shutdownWrite()); }
};

/// As after `moveTo`. Putting bytes back wakes nobody, so the peer writes too.
struct ReadingPutBackBytes : Reading<overTcp> {
    void makeReady() {
        detail::StreamAccess::socketOf(ends.near).readiness().putBack("carried");
        Reading::makeReady();
    }
};

struct ReadingBufferedBytes : Reading<withBuffers> {
    void makeReady() {
        Reading::makeReady();
        EXPECT_TRUE(ends.near.fill());
    }
};

template <auto Connect>
struct Writing {
    Writing() {
        Answer answer = Answer::Success;
        while (answer == Answer::Success) answer = answerOf(ends.near.tryWrite(block));
    }
    decltype(Connect()) ends = Connect();
    std::string block = std::string(16384, 'x');
    auto tryUse() { return ends.near.tryWrite(block); }
    void makeReady() {
        std::string scratch = block;
        Answer answer = Answer::Success;
        while (answer == Answer::Success) answer = answerOf(ends.far.tryRead(scratch));
    }
    void close() { ends.near.close(); }
};

struct WritingPieces : Writing<overUnix> {
    auto tryUse() { return ends.near.tryWrite(std::array<std::string_view, 2>{block, block}); }
};

struct AskingIsWritable : Writing<overUnix> {
    auto tryUse() const { return ends.near.isWritable(); }
};

/// A `writeAll` that fails ends the stream's output, as a close does.
template <auto Connect>
struct WritingUntilWriteAllFails : Writing<Connect> {
    void close() {
        EXPECT_EQ(errorOf(this->ends.near.writeAll(this->block, 0s)), std::errc::timed_out);
        this->makeReady(); // a failure wakes nobody by itself
    }
};

struct Flushing : Writing<withBuffers> {
    auto tryUse() { return ends.near.tryFlush(); }
};

/// A fiber's flush waits for the peer, and keeps the task from flushing.
struct WritingDuringAFlush : Writing<withBuffers> {
    WritingDuringAFlush() { yield(); }
    Fiber<Result<void>> flusher = spawn([this] { return ends.near.flush(); });
};

struct Accepting {
    TcpListener listener = TcpListener::listen(loopback()).value();
    TcpStream client;
    auto tryUse() { return listener.tryAccept(); }
    void makeReady() { client = TcpStream::connect(listener.localAddress()).value(); }
    void close() { listener.close(); }
    auto& readable() { return listener; }
};

struct UdpCase {
    UdpSocket socket = UdpSocket::bind(loopback()).value();
    UdpSocket peer = UdpSocket::connect(socket.localAddress()).value();
    std::array<char, 8> buffer{};
    void makeReady() { EXPECT_TRUE(peer.send("datagram")); }
    void close() { socket.close(); }
};

struct UdpReceiving : UdpCase {
    auto tryUse() { return socket.tryReceive(buffer); }
    auto& readable() { return socket; }
};

struct UdpReceivingMany : UdpCase {
    std::array<IncomingDatagram, 1> datagrams{{{buffer}}};
    auto tryUse() { return socket.tryReceiveMany(datagrams); }
};

/// On loopback a UDP socket always has room, so the platform says "would block" in the kernel's place.
struct UdpSending : UdpCase {
    struct NoRoom : ForwardingPlatform {
        int sendMessages(int, std::span<mmsghdr>) noexcept override {
            errno = EAGAIN;
            return -1;
        }
    };
    UdpSending() {
        // This wait takes the event of the socket's registration, which would otherwise wake the task at some point.
        EXPECT_EQ(errorOf(socket.receive(buffer, 0s)), std::errc::timed_out);
    }
    std::optional<NoRoom> noRoom{std::in_place};
    auto tryUse() { return socket.trySend("datagram", peer.localAddress()); }
    void makeReady() {
        noRoom.reset();
        UdpCase::makeReady(); // epoll reports the room along with the datagram
    }
};

struct UdpSendingMany : UdpSending {
    auto tryUse() { return socket.trySendMany(std::array{OutgoingDatagram{"datagram", peer.localAddress()}}); }
};

auto overAnyStream() {
    auto [near, far] = overUnix();
    detail::UpgradedStream upgraded{detail::Transport{std::move(near)}};
    return Connection<AnyStream, TcpStream>{AnyStream{std::move(upgraded)}, std::move(far)};
}

struct ReceivingMessages {
    Connection<TcpStream, TcpStream> ends = overUnix();
    WebSocket socket{
        std::make_shared<detail::WebSocketSession>(detail::UpgradedStream{detail::Transport{std::move(ends.near)}},
                                                   detail::WebSocketRole::Client, WebSocketOptions{}, "")};
    auto tryUse() { return socket.tryReceive(); }
    void makeReady() { EXPECT_TRUE(ends.far.writeAll("\x81\x01x\x81\x01y")); }
    auto& readable() { return socket; }
};

} // namespace

void addNetSources(std::vector<Usage>& usages) {
    const std::size_t first = usages.size();
    add<Reading<overTcp>>(usages, "TcpRead");
    add<ReadingToTheEnd<overTcp>>(usages, "TcpEnd");
    add<ReadingPutBackBytes>(usages, "TcpReadAfterAMove");
    add<Reading<overUnix>>(usages, "UnixRead");
    add<Writing<overUnix>>(usages, "UnixWrite");
    add<WritingPieces>(usages, "UnixWritePieces");
    add<WritingUntilWriteAllFails<overUnix>>(usages, "UnixWriteUntilWriteAllFails");
    add<Accepting>(usages, "TcpListener");

    add<UdpReceiving>(usages, "UdpReceive");
    add<UdpReceivingMany>(usages, "UdpReceiveMany");
    add<UdpSending>(usages, "UdpSend");
    add<UdpSendingMany>(usages, "UdpSendMany");

    add<Reading<withBuffers>>(usages, "BufferedRead");
    add<ReadingBufferedBytes>(usages, "BufferedReadFromMemory");
    add<Writing<withBuffers>>(usages, "BufferedWrite");
    add<WritingUntilWriteAllFails<withBuffers>>(usages, "BufferedWriteUntilWriteAllFails");
    add<WritingDuringAFlush>(usages, "BufferedWriteDuringAFlush");
    add<Flushing>(usages, "BufferedFlush");

    add<Reading<overHttpTransport>>(usages, "HttpTransportRead");
    add<Writing<overHttpTransport>>(usages, "HttpTransportWrite");
    add<Reading<overAnyStream>>(usages, "UpgradedRead");
    add<Writing<overAnyStream>>(usages, "UpgradedWrite");
    add<ReceivingMessages>(usages, "WebSocketReceive");

#ifdef PINWHEEL_TLS
    add<Reading<overTls>>(usages, "TlsRead");
    add<ReadingToTheEnd<overTls>>(usages, "TlsEnd");
    add<Writing<overTls>>(usages, "TlsWrite");
    add<WritingUntilWriteAllFails<overTls>>(usages, "TlsWriteUntilWriteAllFails");
#endif
    for (Usage& usage : std::span{usages}.subspan(first)) usage.closedCountsAsUnused = !usage.asksIsReadable;

    add<AskingIsWritable>(usages, "UnixIsWritable");
}

} // namespace pinwheel::test::conformance
