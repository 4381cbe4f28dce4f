#ifdef PINWHEEL_TLS

#include "tls_fixture.hpp"

#include <openssl/x509v3.h>

namespace pinwheel::test {
namespace {

TEST_F(Tls, TheClientChecksChainAndNameByDefault) {
    inFiber([&] {
        const auto problem = [&](const TlsContext& client, const char* name) {
            return errorOf(handshake(client, name).client);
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
        Ends clean = handshake(trusting, "localhost");
        EXPECT_EQ(errorOf(clean.client->awaitRequest(5ms)), std::errc::timed_out); // session tickets are no data
        EXPECT_TRUE(clean.server->setOptions({.keepAlive = 1min}) && clean.server->native() != nullptr);
        EXPECT_TRUE(clean.server->writeAll("bye"));
        clean.server->close();
        EXPECT_EQ(readUpTo(*clean.client, 3), "bye");
        EXPECT_EQ(clean.client->read(buffer).value(), 0U);

        Ends cut = handshake(trusting, "localhost");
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
        Ends ends = handshake(trusting, "localhost");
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

TEST_F(Tls, TakesAHostInEachUsualFormAndSendsOnlyAPlainName) {
    inFiber([&] {
        for (const auto& [typed, sent] :
             std::initializer_list<std::pair<const char*, std::string>>{{"localhost.", "localhost"},
                                                                        {" localhost\r\n", "localhost"},
                                                                        {"127.0.0.1.", "no name"},
                                                                        {"::1", "no name"},
                                                                        {"[::1]", "no name"},
                                                                        {"[::1%lo]", "no name"}}) {
            const Ends ends = handshake(trusting, typed);
            ASSERT_TRUE(ends.client && ends.server) << typed;
            const char* name = SSL_get_servername(ends.server->native(), TLSEXT_NAMETYPE_host_name);
            EXPECT_EQ(name != nullptr ? name : "no name", sent);
        }
    });
}

TEST_F(Tls, ChecksAllOfTheHost) {
    using namespace std::string_literals;
    inFiber([&] {
        for (const std::string& host : {"."s, " "s, ".localhost"s, "localhost.."s, "localhost\0.test"s, "::1\0"s})
            EXPECT_EQ(errorOf(handshake(trusting, host).client), std::errc::invalid_argument) << host;
        for (const char* host : {"127.0.0.1 and more", "[::2]", "[localhost]"})
            EXPECT_THAT(errorOf(handshake(trusting, host).client).message(), HasSubstr("mismatch")) << host;
        EXPECT_FALSE(handshake(trusting, std::string(300, 'a')).client);
    });
}

TEST_F(Tls, KeepsTheContextsRulesForNames) {
    const std::string named = certificate.derive("named.pem", "req -x509 -key key.pem -subj /CN=localhost");
    server = TlsContext::server(named, certificate.keyFile());
    const TlsContext lenient = TlsContext::client({.caFile = named});
    const TlsContext strict = TlsContext::client({.caFile = named});
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(strict.native()), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
    inFiber([&] {
        EXPECT_TRUE(handshake(lenient, "localhost").client);
        EXPECT_THAT(errorOf(handshake(strict, "localhost").client).message(), HasSubstr("mismatch"));
    });
}

TEST_F(Tls, AnUnfinishedWriteIsNeverPassedOffAsAnEnd) {
    inFiber([&] {
        Ends ends = handshake(trusting, "localhost");
        const std::string block(16384, 'x');
        std::size_t sent = 0;
        while (const auto count = ends.server->tryWrite(block).value()) sent += *count;
        EXPECT_EQ(readUpTo(*ends.client, sent).size(), sent);
        EXPECT_EQ(errorOf(ends.server->shutdownWrite(1s)), std::errc::broken_pipe);

        EXPECT_TRUE(ends.server->writeAll(block) && ends.server->shutdownWrite());
        EXPECT_EQ(readUpTo(*ends.client), block);
    });
}

TEST_F(Tls, ADrainEndsAnIdleStreamThatIsWaitingToWrite) {
    onShards(1, [&] {
        bool isIdle = false;
        std::error_code ending;
        const auto idleBehindAKeyUpdate = [&](TcpStream plain) {
            const int fd = plain.fd();
            TlsStream stream = TlsStream::accept(std::move(plain), server).value();
            // The client reads nothing, so a Unix socket stays full, and OpenSSL cannot read until its update is out.
            ssize_t sent = 1;
            while (sent == 1) sent = ::send(fd, "x", 1, MSG_DONTWAIT);
            EXPECT_EQ(SSL_key_update(stream.native(), SSL_KEY_UPDATE_NOT_REQUESTED), 1);
            isIdle = true;
            ending = errorOf(stream.awaitRequest());
            EXPECT_TRUE(SSL_want_write(stream.native()));
        };
        const Address address = Address::parse("unix:@pinwheel-key-update-" + std::to_string(getpid())).value();
        TcpServer listening{address, idleBehindAKeyUpdate};
        const TlsStream client = TlsStream::connect(TcpStream::connect(address).value(), trusting, "localhost").value();
        waitUntil([&] { return isIdle; });

        listening.stop(1min);
        EXPECT_EQ(ending, Error::Stopped);
    });
}

} // namespace
} // namespace pinwheel::test

#endif
