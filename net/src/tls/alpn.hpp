#pragma once

// How a server agrees on HTTP/2 in its handshake (RFC 7301).

#include <openssl/ssl.h>

namespace pinwheel::detail {

/// Servers with and without HTTP/2 may share a context, so its callback agrees on nothing unless `offerHttp2` was
/// called for the connection. A user may replace the callback.
void installProtocolChoice(SSL_CTX* context) noexcept;
/// Before the handshake. Throws `std::bad_alloc`.
void offerHttp2(SSL* ssl);

} // namespace pinwheel::detail
