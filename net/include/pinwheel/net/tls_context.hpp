#pragma once

#include <memory>
#include <string>
#include <vector>

struct ssl_ctx_st;

namespace pinwheel::detail {
class CredentialSource;
struct StreamAccess;
} // namespace pinwheel::detail

namespace pinwheel {

/// Which servers a client trusts, and how it shows who it is. A plain value.
struct TlsClientOptions {
    /// The authorities to trust, in PEM. If empty, the system's.
    std::string caFile = {};
    /// Checks the server's chain and host name. Without that, anybody on the path can read and change the traffic.
    bool verifyPeer = true;
    /// The chain to present to a server that asks for one, in PEM, with the client's own certificate first.
    std::string certificateFile = {};
    /// That certificate's key, in PEM and without a passphrase. Give both files or neither.
    std::string keyFile = {};
};

/// The certificates and settings that TLS streams share: TLS 1.2 or later, with no renegotiation. Where the system's
/// policy (openssl.cnf) is stricter, that holds.
///
/// Copies share one context, and all shards may use it. Making one blocks while it reads files, and throws
/// `std::runtime_error` with the cause if a file is unusable. Any thread.
///
///     const TlsContext forServers = TlsContext::server("chain.pem", "key.pem");
///     const TlsContext forClients = TlsContext::client({.caFile = "authority.pem"});
class TlsContext {
public:
    /// The two PEM files of a certificate, which may be the same file. A plain value.
    struct CertificateFiles {
        /// The chain, with the server's own certificate first.
        std::string certificateFile;
        /// The key, without a passphrase.
        std::string keyFile;
    };

    /// What a server presents, and which clients it admits. A plain value, for `serverWith`.
    struct ServerOptions {
        /// At least one. A client gets the first that has the name it asks for (SNI), or else the first that has a
        /// wildcard for that name, or else the first of all.
        std::vector<CertificateFiles> certificates = {};
        /// The authorities, in PEM, that a client's certificate must come from. If empty, no client is asked for one.
        /// If the file holds a revocation list, each authority in a client's chain needs a current one there.
        std::string clientCaFile = {};
        /// Also admits clients that present no certificate. One that is presented must still be good.
        bool clientCertificateOptional = false;
    };

    /// Whom a verified certificate is for. A plain value.
    ///
    /// A common or alternative name that has a control character, such as a zero byte or a line break, is left out, so
    /// that no part of it can pass for a name. The subject shows such characters escaped.
    struct Identity {
        /// The whole subject, as RFC 2253 writes it, in UTF-8: "CN=alice,O=Example".
        std::string subject = {};
        /// The subject's most specific common name, in UTF-8. Empty if there is none.
        std::string commonName = {};
        /// The alternative names of four kinds, each after its kind: "DNS:example.org", "IP:127.0.0.1",
        /// "email:alice@example.org" and "URI:spiffe://example.org/alice".
        std::vector<std::string> alternativeNames = {};
        /// The SHA-256 of the certificate, as 64 hexadecimal digits in lower case.
        std::string fingerprint = {};

        /// Compares all the fields. Never waits; any thread.
        [[nodiscard]] bool operator==(const Identity&) const = default;
    };

    /// For `TlsStream::accept`. Both files are PEM: the chain with the server's own certificate first, and a key
    /// without a passphrase.
    [[nodiscard]] static TlsContext server(const std::string& certificateFile, const std::string& keyFile);
    /// As `server`, with several certificates, or with certificates for clients. Throws `std::invalid_argument` if the
    /// options do not go together. Blocks; any thread.
    ///
    ///     TlsContext::serverWith({.certificates = {{"a.pem", "a.key"}, {"b.pem", "b.key"}}, .clientCaFile = "ca.pem"})
    [[nodiscard]] static TlsContext serverWith(const ServerOptions& options);
    /// For `TlsStream::connect`. By default it checks servers against the system's authorities. Throws
    /// `std::invalid_argument` if the options do not go together.
    [[nodiscard]] static TlsContext client(const TlsClientOptions& options = {});

    /// Reads the files again, for the handshakes that begin afterwards with any copy of this context. Open connections
    /// and handshakes under way keep what they have. If any file is unusable, this throws `std::runtime_error` with the
    /// cause, and changes nothing. So it does for new authorities that a setting made through `native()` cannot follow.
    /// Blocks, so a shard should `offload` it. Any thread.
    void reload() const;

    /// OpenSSL's `SSL_CTX`, for settings that have no call here. Change it only before its first handshake or reload.
    /// A reload keeps this object, and its settings. Never waits.
    [[nodiscard]] ssl_ctx_st* native() const noexcept { return context_.get(); }

private:
    friend class TlsStream;
    friend detail::StreamAccess;

    TlsContext();

    std::shared_ptr<ssl_ctx_st> context_;
    std::shared_ptr<detail::CredentialSource> credentials_;
};

} // namespace pinwheel
