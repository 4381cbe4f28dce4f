// Certificates by name, client certificates and reloading.

#include "loopback.hpp"

#include <gtest/gtest.h>

#ifdef PEM_FILE

using namespace pinwheel;

TEST(Tls, NamesIdentitiesAndReload) {
    const TlsContext::CertificateFiles files{.certificateFile = PEM_FILE, .keyFile = PEM_FILE};
    const TlsContext forServers = TlsContext::serverWith(TlsContext::ServerOptions{
        .certificates = {files}, .clientCaFile = PEM_FILE, .clientCertificateOptional = true});
    const TlsContext forClients =
        TlsContext::client({.caFile = PEM_FILE, .certificateFile = PEM_FILE, .keyFile = PEM_FILE});
    forServers.reload();

    Reactor{}.run([&] {
        TcpListener listener = TcpListener::listen(anyPort()).value();
        Fiber<TlsStream> client = spawn([&] {
            return TlsStream::connect(TcpStream::connect(listener.localAddress()).value(), forClients, "localhost")
                .value();
        });
        TlsStream accepted = TlsStream::accept(listener.accept().value(), forServers).value();
        EXPECT_TRUE(accepted.serverName() == "localhost");
        EXPECT_FALSE(accepted.shouldShed());

        const TlsContext::Identity who = accepted.peerIdentity().value();
        EXPECT_TRUE(who.subject == "CN=localhost" && who.commonName == "localhost");
        EXPECT_TRUE(std::ranges::count(who.alternativeNames, "DNS:localhost") == 1 && who.fingerprint.size() == 64);
        EXPECT_TRUE(client.join().peerIdentity() == who);
    });
}

#endif
