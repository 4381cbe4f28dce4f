#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace pinwheel {

/// Which servers a client trusts. A plain value.
struct TlsClientOptions {
    /// The authorities to trust, in PEM. If empty, the system's.
    std::string caFile = {};
    /// Checks the server's chain and host name. Without that, anybody on the path can read and change the traffic.
    bool verifyPeer = true;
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
    /// For `TlsStream::accept`. Both files are PEM: the chain with the server's own certificate first, and a key
    /// without a passphrase.
    [[nodiscard]] static TlsContext server(const std::string& certificateFile, const std::string& keyFile);
    /// For `TlsStream::connect`. By default it checks servers against the system's authorities.
    [[nodiscard]] static TlsContext client(const TlsClientOptions& options = {});

    /// OpenSSL's `SSL_CTX`, for settings that have no call here. Change it only before its first use. Never waits.
    [[nodiscard]] ssl_ctx_st* native() const noexcept { return context_.get(); }

private:
    TlsContext();

    std::shared_ptr<ssl_ctx_st> context_;
};

} // namespace pinwheel
