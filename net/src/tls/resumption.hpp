#pragma once

// A resumed session skips all verification, so whatever would refuse its client now must keep it from resuming. OpenSSL
// resumes a session only under the "session id context" that it was made under, and otherwise makes a full handshake.

#include "tls/digest.hpp"

#include <openssl/types.h>

namespace pinwheel::detail {

/// Stands for the session id context of `context`, which the user may have set. Other threads may be using `context`.
/// Throws `std::system_error`.
[[nodiscard]] TlsDigest digestOfSessionIdContext(SSL_CTX* context);

/// Makes a server's `context` pass over a ticket once a certificate in its client's chain has expired. Each resumption
/// gives a new ticket, so without this a client could come back for ever. Throws `std::system_error`.
void endTicketsWithTheirCertificates(SSL_CTX* context);

} // namespace pinwheel::detail
