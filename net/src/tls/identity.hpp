#pragma once

#include <pinwheel/net/tls_context.hpp>

#include <openssl/types.h>

#include <optional>

namespace pinwheel::detail {

/// What `certificate` says of its subject, whether or not that is to be believed.
[[nodiscard]] TlsContext::Identity identityOf(const X509* certificate);

/// As `TlsStream::peerIdentity`.
[[nodiscard]] std::optional<TlsContext::Identity> verifiedPeerOf(const SSL* ssl);

} // namespace pinwheel::detail
