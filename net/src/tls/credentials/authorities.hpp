#pragma once

#include "tls/digest.hpp"
#include "tls/owned.hpp"

#include <pinwheel/core/result.hpp>

#include <vector>

namespace pinwheel::detail {

/// The certificates and revocation lists that a context's store held at one moment. They never change.
struct Authorities {
    OpenSslPtr<X509_STORE> store; ///< Where they were. The user may change it.
    std::vector<OpenSslPtr<X509>> certificates;
    std::vector<OpenSslPtr<X509_CRL>> revocationLists;

    /// Other threads may be using `context`.
    [[nodiscard]] static Authorities heldBy(const SSL_CTX* context);

    /// Stands for all of them, in whichever order they were read.
    [[nodiscard]] TlsDigest digest() const;
    /// Makes a server's `context` name these authorities when it asks a client for a certificate.
    void announceIn(SSL_CTX* context) const;
    /// If there is a revocation list, makes the store ask for a current one from each authority in a chain.
    void enforceRevocationLists() const;
};

/// What a connection verifies its peer with, once the authorities' file differs from what its `SSL_CTX` was made with.
///
/// Nothing can be taken out of OpenSSL's store. So this is a new store, with the file's new contents and with what the
/// user has added to the old one: certificates, revocation lists, parameters and callbacks.
class ReplacementStore {
public:
    /// `original` is what the file gave to `context`, and `fresh` is a context that has only the file's new contents.
    /// `context` must still have the store of `original`.
    ReplacementStore(const SSL_CTX* context, const Authorities& original, SSL_CTX* fresh);

    [[nodiscard]] Result<void> applyTo(SSL* ssl) const;

private:
    OpenSslPtr<X509_STORE> store_;
    OpenSslPtr<STACK_OF(X509_NAME)> announcedNames_; ///< Null where the context's own list holds.
};

} // namespace pinwheel::detail
