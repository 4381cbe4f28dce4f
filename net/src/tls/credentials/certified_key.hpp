#pragma once

#include "tls/digest.hpp"
#include "tls/owned.hpp"

#include <pinwheel/core/result.hpp>
#include <pinwheel/net/tls_context.hpp>

namespace pinwheel::detail {

/// A certificate with its key and its chain. It never changes, so all threads may use it.
///
/// An `SSL` holds one such for each type of key, and presents whichever suits its peer. So to add a certificate is not
/// enough to stop an older one from being presented.
class CertifiedKey {
public:
    /// Reads the files into `context` too. Blocks, and throws as `pem_files.hpp` says.
    [[nodiscard]] static CertifiedKey load(SSL_CTX* context, const TlsContext::CertificateFiles& files);

    /// Makes this the only certificate of `ssl`.
    [[nodiscard]] Result<void> replaceAllIn(SSL* ssl) const noexcept;
    /// Puts this in the place of `old`. Certificates that the user has added for other types of key stay.
    [[nodiscard]] Result<void> replaceIn(SSL* ssl, const X509* old) const;

    [[nodiscard]] X509* certificate() const noexcept { return certificate_.get(); }
    /// Stands for the certificate and its chain.
    [[nodiscard]] TlsDigest digest() const;

private:
    /// Takes references of its own. `chain` may be null.
    CertifiedKey(X509* certificate, EVP_PKEY* key, STACK_OF(X509) * chain);

    [[nodiscard]] Result<void> addTo(SSL* ssl) const noexcept;

    OpenSslPtr<X509> certificate_;
    OpenSslPtr<EVP_PKEY> key_;
    OpenSslPtr<STACK_OF(X509)> chain_; ///< If this is null, OpenSSL sends the context's extra certificates.
};

} // namespace pinwheel::detail
