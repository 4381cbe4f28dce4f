#include <pinwheel/net/tls_context.hpp>

#include "errors.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace pinwheel {
namespace {

void requireTls(long returned, const std::string& problem) {
    if (returned != 1) throw std::system_error{detail::takeTlsError(), problem};
}

} // namespace

TlsContext::TlsContext() : context_{SSL_CTX_new(TLS_method()), SSL_CTX_free} {
    requireTls(context_ ? SSL_CTX_set_min_proto_version(native(), TLS1_2_VERSION) : 0, "cannot start OpenSSL");
    ERR_clear_error();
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
    requireTls(SSL_CTX_use_certificate_chain_file(context.native(), certificateFile.c_str()),
               "cannot read a PEM certificate from " + certificateFile);
    const std::string problem = "cannot use " + keyFile + " as the unencrypted PEM key of " + certificateFile;
    requireTls(SSL_CTX_use_PrivateKey_file(context.native(), keyFile.c_str(), SSL_FILETYPE_PEM), problem);
    requireTls(SSL_CTX_check_private_key(context.native()), problem);
    return context;
}

TlsContext TlsContext::client(const TlsClientOptions& options) {
    TlsContext context;
    if (!options.verifyPeer) return context;
    SSL_CTX_set_verify(context.native(), SSL_VERIFY_PEER, nullptr);
    if (options.caFile.empty()) {
        requireTls(SSL_CTX_set_default_verify_paths(context.native()), "cannot read the system's certificates");
    } else {
        requireTls(SSL_CTX_load_verify_file(context.native(), options.caFile.c_str()),
                   "cannot read PEM certificates from " + options.caFile);
    }
    return context;
}

} // namespace pinwheel
