#ifdef PINWHEEL_TLS

#include "tls_fixture.hpp"

#include <atomic>
#include <thread>

namespace pinwheel::test {
namespace {

/// With these, all of `message` can be written before any is read, and most of it is then still with the writer.
constexpr SocketOptions narrow{.sendBufferSize = 200'000, .receiveBufferSize = 16'384};

struct TlsClose : Tls {
    enum class Reader : std::uint8_t { Server, Client };

    /// The reader gets the accepted socket, whose window is small from the start.
    [[nodiscard]] Ends narrowEnds(Reader reader = Reader::Server) const {
        TcpListener listener = TcpListener::listen(loopback(), {.socket = narrow}).value();
        StreamPair pair{TcpStream::connect(listener.localAddress()).value(), listener.accept().value()};
        EXPECT_TRUE(pair.client.setOptions({.sendBufferSize = narrow.sendBufferSize}));
        if (reader == Reader::Client) std::swap(pair.client, pair.server);
        return handshake(trusting, "localhost", std::move(pair));
    }

    static void sendTicket(TlsStream& stream) {
        EXPECT_EQ(SSL_new_session_ticket(stream.native()), 1);
        EXPECT_EQ(SSL_do_handshake(stream.native()), 1);
    }

    void expectWholeMessage(TlsStream& stream) const {
        const std::string received = readUpTo(stream);
        EXPECT_EQ(received.size(), message.size());
        EXPECT_TRUE(received == message);
        std::array<char, 1> byte{};
        EXPECT_EQ(stream.read(byte), 0U);
    }

    [[nodiscard]] static std::size_t descriptors() { return entriesIn("/proc/self/fd"); }

    /// The client writes the message and closes, and its socket lingers. Then runs `body`, with the server's end and
    /// the number of open descriptors. Time moves only when `body` advances `clock`, so no time limit is a hidden
    /// cause.
    void whileTheClientLingers(const std::function<void(TlsStream& reader, std::size_t open)>& body) {
        const auto closeThenRun = [&] {
            Ends ends = narrowEnds();
            const std::size_t open = descriptors();
            EXPECT_TRUE(ends.client->writeAll(message));
            ends.client->close();
            EXPECT_EQ(descriptors(), open);
            body(*ends.server, open);
        };
        inFiber(closeThenRun, {.clock = &clock});
    }

    ManualClock clock;
    const std::string message = patterned(150'000);
};

TEST_F(TlsClose, UnreadTicketsLoseNoUpload) {
    inFiber([&] {
        Ends ends = narrowEnds();
        EXPECT_TRUE(ends.client->writeAll(message) && ends.client->shutdownWrite());
        ends.client->close();
        expectWholeMessage(*ends.server);
    });
}

TEST_F(TlsClose, ATicketThatComesAfterTheCloseLosesNoUpload) {
    SSL_CTX_set_num_tickets(server.native(), 0);
    inFiber([&] {
        Ends ends = narrowEnds();
        EXPECT_TRUE(ends.client->writeAll(message));
        *ends.client = TlsStream{};
        settle();
        sendTicket(*ends.server);
        expectWholeMessage(*ends.server);
    });
}

TEST_F(TlsClose, ATicketThatComesAsTheClientStopsLosesNoUpload) {
    SSL_CTX_set_num_tickets(server.native(), 0);
    inFiber([&] {
        TcpListener listener = TcpListener::listen(loopback(), {.socket = narrow}).value();
        std::atomic<bool> written = false;
        const std::jthread uploader{[&, address = listener.localAddress()] {
            inFiber([&] {
                TlsStream stream =
                    TlsStream::connect(TcpStream::connect(address).value(), trusting, "localhost").value();
                EXPECT_TRUE(stream.setOptions(narrow) && stream.writeAll(message) && stream.shutdownWrite());
                written = true;
            });
        }};
        TlsStream stream = TlsStream::accept(listener.accept().value(), server).value();
        waitUntil([&] { return written.load(); });
        sleepFor(20ms);
        sendTicket(stream);
        expectWholeMessage(stream);
    });
}

TEST_F(TlsClose, AClientsClosingMessageLosesNoReply) {
    inFiber([&] {
        for (const bool comesFirst : {true, false}) {
            Ends ends = narrowEnds(Reader::Client);
            EXPECT_TRUE(ends.server->writeAll(message));
            if (!comesFirst) ends.server->close();
            EXPECT_TRUE(ends.client->shutdownWrite());
            ends.server->close();
            expectWholeMessage(*ends.client);
        }
    });
}

TEST_F(TlsClose, TheSocketGoesOnceThePeerHasEverything) {
    whileTheClientLingers([&](TlsStream& reader, std::size_t open) {
        expectWholeMessage(reader);
        while (descriptors() == open) yield();
    });
}

TEST_F(TlsClose, TheSocketGoesAfterTenSecondsIfThePeerTakesNothing) {
    whileTheClientLingers([&](TlsStream& reader, std::size_t open) {
        settle();
        clock.advance(9s);
        settle();
        EXPECT_EQ(descriptors(), open);
        clock.advance(1s);
        while (descriptors() == open) yield();
        expectWholeMessage(reader); // from the kernel alone
    });
}

TEST_F(TlsClose, APeerThatGoesOnSendingIsReset) {
    inFiber([&] {
        Ends ends = narrowEnds();
        EXPECT_TRUE(ends.client->writeAll(message));
        ends.client->close();
        EXPECT_FALSE(ends.server->writeAll(std::string(64'000'000, 'x')));
    });
}

TEST_F(TlsClose, ResetOnCloseDoesNotLinger) {
    inFiber([&] {
        Ends ends = narrowEnds();
        const std::size_t open = descriptors();
        EXPECT_TRUE(ends.client->setOptions({.resetOnClose = true}) && ends.client->writeAll(message));
        ends.client->close();
        EXPECT_EQ(descriptors(), open - 1);
        EXPECT_LT(readUpTo(*ends.server).size(), message.size());
    });
}

TEST_F(TlsClose, AtMost256SocketsLinger) {
    inFiber(
        [&] {
            const std::size_t open = descriptors();
            std::vector<TlsStream> servers;
            while (servers.size() < 260) {
                Ends ends = narrowEnds();
                ASSERT_TRUE(ends.client->writeAll(message.substr(0, 50'000)));
                servers.push_back(std::move(*ends.server));
            }
            EXPECT_EQ(descriptors() - open - servers.size(), 256U);
        },
        {.clock = &clock});
}

TEST_F(TlsClose, AtMaxFibersTheSocketClosesAtOnce) {
    inFiber(
        [&] {
            Ends ends = narrowEnds();
            const Fiber<void> last = spawn(waitForEver);
            const std::size_t open = descriptors();
            EXPECT_TRUE(ends.client->writeAll(message));
            ends.client->close();
            EXPECT_EQ(descriptors(), open - 1);
            expectWholeMessage(*ends.server);
        },
        {.maxFibers = 2});
}

} // namespace
} // namespace pinwheel::test

#endif
