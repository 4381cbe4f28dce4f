#include "tls/ssl_context.hpp"

#include "tls/errors.hpp"

#include <openssl/err.h>

namespace pinwheel::detail {

OpenSslPtr<SSL_CTX> newSslContext() {
    // OpenSSL would free its state at exit, while the shards of a static Runtime still have connections to close.
    requireTls(OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr), "cannot start OpenSSL");
    ERR_clear_error();
    OpenSslPtr<SSL_CTX> context{SSL_CTX_new(TLS_method())};
    if (!context) throw std::system_error{takeTlsError(), "cannot start OpenSSL"};
    ERR_clear_error();
    SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
    return context;
}

OpenSslPtr<SSL_CTX> newScratchContext(const SSL_CTX* model) {
    OpenSslPtr<SSL_CTX> context = newSslContext();
    SSL_CTX_set_security_level(context.get(), SSL_CTX_get_security_level(model));
    return context;
}

} // namespace pinwheel::detail
