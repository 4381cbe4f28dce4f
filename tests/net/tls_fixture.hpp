#pragma once

#include <support/certificates.hpp>
#include <support/sockets.hpp>

#include <openssl/ssl.h>

namespace pinwheel::test {

/// A server's context, and a client's that trusts it.
struct Tls : testing::Test {
    struct Ends {
        Result<TlsStream> client;
        Result<TlsStream> server;
        int clientFd;
        int serverFd;
    };
    [[nodiscard]] Ends handshake(const TlsContext& client, const std::string& name,
                                 StreamPair pair = connectedPair()) const {
        const int clientFd = pair.client.fd();
        const int serverFd = pair.server.fd();
        auto accepting = spawn([&] { return TlsStream::accept(std::move(pair.server), server); });
        return {TlsStream::connect(std::move(pair.client), client, name), accepting.join(), clientFd, serverFd};
    }

    Certificate certificate;
    TlsContext server = TlsContext::server(certificate.file(), certificate.keyFile());
    TlsContext trusting = TlsContext::client({.caFile = certificate.file()});
};

} // namespace pinwheel::test
