#pragma once

#include "tls_issuer.hpp"

namespace pinwheel::test {

/// A client's session, to come back with.
using Ticket = std::shared_ptr<SSL_SESSION>;

/// What one connection showed.
struct TlsVisit {
    std::error_code error = {};                      ///< Of the server's handshake.
    std::string presented = {};                      ///< The common name of the server's certificate.
    std::string serverName = {};                     ///< As the server has it.
    std::optional<TlsContext::Identity> client = {}; ///< As the server has it.
    std::vector<std::string> announced = {};         ///< The authorities that the server named to the client.
    bool resumed = false;
    Ticket ticket = nullptr;
};

/// Two authorities, with certificates for servers and clients. Each test runs with TLS 1.2 and with 1.3.
struct TlsVisits : testing::TestWithParam<int> {
    Issued issueServer(const std::string& file, const std::string& commonName, std::vector<std::string> dnsNames) {
        return issuer.issue(file, {.commonName = commonName, .dnsNames = std::move(dnsNames), .signer = &serverCa});
    }

    /// A client that trusts the servers' authority, and presents `own` unless that is null.
    [[nodiscard]] TlsContext clientWith(const Issued* own, bool verifyPeer = true) const {
        const TlsContext::CertificateFiles files = own != nullptr ? own->files : TlsContext::CertificateFiles{};
        TlsContext client = TlsContext::client({.caFile = serverCa.files.certificateFile,
                                                .verifyPeer = verifyPeer,
                                                .certificateFile = files.certificateFile,
                                                .keyFile = files.keyFile});
        SSL_CTX_set_max_proto_version(client.native(), GetParam());
        SSL_CTX_set_info_callback(client.native(), offerTicket);
        return client;
    }

    /// Makes one connection, on a reactor of its own.
    static TlsVisit visit(const TlsContext& server, const TlsContext& client, const std::string& name = "main.test",
                          const Ticket& ticket = nullptr) {
        TlsVisit seen;
        offered = ticket.get();
        inFiber([&] {
            StreamPair pair = connectedPair();
            auto serving = spawn([&] { greet(TlsStream::accept(std::move(pair.server), server), seen); });
            listen(TlsStream::connect(std::move(pair.client), client, name), seen);
            serving.join();
        });
        offered = nullptr;
        return seen;
    }

    Issuer issuer;
    Issued serverCa = issuer.issue("server-ca", {.commonName = "servers", .isAuthority = true});
    Issued clientCa = issuer.issue("client-ca", {.commonName = "clients", .isAuthority = true});
    Issued mainSite = issueServer("main", "main 1", {"main.test"});
    Issued otherSite = issueServer("other", "other 1", {"other.test"});
    Issued alice = issuer.issue("alice", {.commonName = "alice", .signer = &clientCa});
    TlsContext::ServerOptions bothSites{.certificates = {mainSite.files, otherSite.files}};
    TlsContext::ServerOptions guarded{.certificates = bothSites.certificates,
                                      .clientCaFile = clientCa.files.certificateFile};

private:
    static inline thread_local SSL_SESSION* offered = nullptr;

    static void offerTicket(const SSL* ssl, int where, int) {
        if (where != SSL_CB_HANDSHAKE_START || offered == nullptr) return;
        SSL_SESSION* copy = SSL_SESSION_dup(offered); // OpenSSL uses a session once
        SSL_set_session(const_cast<SSL*>(ssl), copy);
        SSL_SESSION_free(copy);
    }

    static void greet(Result<TlsStream> stream, TlsVisit& seen) {
        seen.error = errorOf(stream);
        if (!stream) return;
        seen.serverName = stream->serverName();
        seen.client = stream->peerIdentity();
        seen.resumed = SSL_session_reused(stream->native()) == 1;
        EXPECT_TRUE(stream->writeAll("hi"));
    }

    static std::string commonNameIn(const X509_NAME* name) {
        std::array<char, 64> text{};
        X509_NAME_get_text_by_NID(name, NID_commonName, text.data(), text.size());
        return text.data();
    }

    static void listen(Result<TlsStream> stream, TlsVisit& seen) {
        if (!stream || readUpTo(*stream) != "hi") return;
        seen.presented = commonNameIn(X509_get_subject_name(SSL_get0_peer_certificate(stream->native())));
        const STACK_OF(X509_NAME)* names = SSL_get0_peer_CA_list(stream->native());
        for (int i = 0; i < sk_X509_NAME_num(names); ++i) {
            seen.announced.push_back(commonNameIn(sk_X509_NAME_value(names, i)));
        }
        seen.ticket = {SSL_get1_session(stream->native()), SSL_SESSION_free};
    }
};

inline std::string nameOfTlsVersion(const testing::TestParamInfo<int>& info) {
    return info.param == TLS1_2_VERSION ? "Tls12" : "Tls13";
}

} // namespace pinwheel::test
