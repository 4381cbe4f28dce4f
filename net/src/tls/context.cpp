#include <pinwheel/net/tls_context.hpp>

#include "platform/pem_files.hpp"
#include "tls/errors.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

namespace pinwheel {
namespace {

/// Throws OpenSSL's pending error unless a call gave 1, its value for success.
void requireTls(long returned, const char* problem) {
    if (returned != 1) throw std::system_error{detail::takeTlsError(), problem};
}

/// The new context has the system's policy, from openssl.cnf.
SSL_CTX* newSslContext() {
    // OpenSSL would free its state at exit, while the shards of a static Runtime still have connections to close.
    requireTls(OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr), "cannot start OpenSSL");
    ERR_clear_error();
    SSL_CTX* context = SSL_CTX_new(TLS_method());
    if (context == nullptr) throw std::system_error{detail::takeTlsError(), "cannot start OpenSSL"};
    ERR_clear_error();
    return context;
}

/// Where clients have certificates, OpenSSL refuses to resume a session that has no id context. An id context that
/// follows from the server's certificate is the same in each of the server's processes, and keeps other servers'
/// sessions out.
void setSessionIdContext(SSL_CTX* context) {
    constexpr const char* problem = "cannot set the session id context";
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    requireTls(X509_digest(SSL_CTX_get0_certificate(context), EVP_sha256(), digest.data(), &size), problem);
    requireTls(SSL_CTX_set_session_id_context(context, digest.data(), size), problem);
}

} // namespace

TlsContext::TlsContext() : context_{newSslContext(), SSL_CTX_free} {
    if (SSL_CTX_get_min_proto_version(native()) < TLS1_2_VERSION) { // the system may ask for more
        requireTls(SSL_CTX_set_min_proto_version(native(), TLS1_2_VERSION), "cannot require TLS 1.2");
    }
    SSL_CTX_set_options(native(), SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(native(),
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_read_ahead(native(), 1); // a record's header and body in one system call
    SSL_CTX_set_default_passwd_cb(native(), [](char*, int, int, void*) { return -1; }); // never prompt
}

TlsContext TlsContext::server(const std::string& certificateFile, const std::string& keyFile) {
    TlsContext context;
    // A cache would be one lock for all shards. Clients resume with tickets.
    SSL_CTX_set_session_cache_mode(context.native(), SSL_SESS_CACHE_OFF);
    detail::loadCertificateChain(context.native(), certificateFile);
    detail::loadPrivateKey(context.native(), keyFile, certificateFile);
    setSessionIdContext(context.native());
    return context;
}

TlsContext TlsContext::client(const TlsClientOptions& options) {
    TlsContext context;
    if (!options.verifyPeer) return context;
    SSL_CTX_set_verify(context.native(), SSL_CTX_get_verify_mode(context.native()) | SSL_VERIFY_PEER, nullptr);
    if (options.caFile.empty()) {
        detail::loadSystemAuthorities(context.native());
    } else {
        detail::loadAuthorities(context.native(), options.caFile);
    }
    return context;
}

} // namespace pinwheel
