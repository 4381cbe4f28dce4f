#ifdef PINWHEEL_TLS

#include <support/certificates.hpp>
#include <support/sockets.hpp>

namespace pinwheel::test {
namespace {

struct Tls : testing::Test {
    struct Ends {
        Result<TlsStream> client;
        Result<TlsStream> server;
        int serverFd;
    };
    [[nodiscard]] Ends shakeHands(const TlsContext& client, const std::string& name) const {
        StreamPair pair = connectedPair();
        const int fd = pair.server.fd();
        auto accepting = spawn([&] { return TlsStream::accept(std::move(pair.server), server); });
        return {TlsStream::connect(std::move(pair.client), client, name), accepting.join(), fd};
    }

    Certificate certificate;
    TlsContext server = TlsContext::server(certificate.file(), certificate.keyFile());
    TlsContext trusting = TlsContext::client({.caFile = certificate.file()});
};

TEST_F(Tls, TheClientChecksChainAndNameByDefault) {
    inFiber([&] {
        const auto problem = [&](const TlsContext& client, const char* name) {
            return errorOf(shakeHands(client, name).client);
        };
        EXPECT_FALSE(problem(trusting, "LocalHost"));
        EXPECT_FALSE(problem(trusting, "127.0.0.1"));
        EXPECT_THAT(problem(trusting, "other.test").message(), HasSubstr("ostname mismatch"));
        EXPECT_THAT(problem(trusting, "127.0.0.2").message(), HasSubstr("address mismatch"));
        EXPECT_EQ(problem(trusting, ""), std::errc::invalid_argument);
        EXPECT_THAT(problem(TlsContext::client(), "localhost").message(), HasSubstr("signed"));
        EXPECT_FALSE(problem(TlsContext::client({.verifyPeer = false}), "other.test"));
    });
}

TEST_F(Tls, TellsACleanEndFromACut) {
    inFiber([&] {
        std::array<char, 8> buffer{};
        Ends clean = shakeHands(trusting, "localhost");
        EXPECT_EQ(errorOf(clean.client->awaitRequest(5ms)), std::errc::timed_out); // session tickets are no data
        EXPECT_TRUE(clean.server->setOptions({.keepAlive = 1min}) && clean.server->native() != nullptr);
        EXPECT_TRUE(clean.server->writeAll("bye"));
        clean.server->close();
        EXPECT_EQ(readUpTo(*clean.client, 3), "bye");
        EXPECT_EQ(clean.client->read(buffer).value(), 0U);

        Ends cut = shakeHands(trusting, "localhost");
        ::shutdown(cut.serverFd, SHUT_WR);
        EXPECT_EQ(errorOf(cut.client->read(buffer)), Error::EndOfStream);
    });
}

TEST_F(Tls, ReadsAClientThatWritesAndLeavesAtOnce) {
    inFiber([&] {
        StreamPair pair = connectedPair();
        EXPECT_TRUE(pair.client.setOptions({.resetOnClose = true}));
        const Fiber<void> client = spawn([&] {
            EXPECT_TRUE(TlsStream::connect(std::move(pair.client), trusting, "localhost").value().writeAll("note"));
        });
        TlsStream stream = TlsStream::accept(std::move(pair.server), server).value();
        EXPECT_EQ(readUpTo(stream), "note");
    });
}

TEST_F(Tls, CloseWakesAReaderAndAHandshakeHasItsDeadline) {
    inFiber([&] {
        Ends ends = shakeHands(trusting, "localhost");
        std::array<char, 8> buffer{};
        auto reader = spawn([&] { return errorOf(ends.server->read(buffer)); });
        yield();
        ends.server->close();
        EXPECT_EQ(reader.join(), Error::Closed);

        StreamPair silent = connectedPair();
        EXPECT_EQ(errorOf(TlsStream::accept(std::move(silent.server), server, 2ms)), std::errc::timed_out);
        StreamPair plain = connectedPair();
        EXPECT_TRUE(plain.client.writeAll("GET / HTTP/1.1\r\n\r\n"));
        EXPECT_EQ(errorOf(TlsStream::accept(std::move(plain.server), server)).message(), "http request");
    });
}

TEST_F(Tls, NamesAFileThatIsUnusable) {
    const Certificate other;
    EXPECT_THAT(messageOf([&] { return TlsContext::server("/absent.pem", other.keyFile()); }),
                HasSubstr("/absent.pem: No such file"));
    EXPECT_THAT(messageOf([&] { return TlsContext::server(certificate.file(), other.keyFile()); }),
                HasSubstr("mismatch"));
}

} // namespace
} // namespace pinwheel::test

#endif
