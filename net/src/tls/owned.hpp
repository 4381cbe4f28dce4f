#pragma once

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <new>

namespace pinwheel::detail {

/// Gives up one reference to an object of OpenSSL's.
struct OpenSslDeleter {
    void operator()(ASN1_TIME* time) const noexcept { ASN1_TIME_free(time); }
    void operator()(BIO* bio) const noexcept { BIO_free(bio); }
    void operator()(EVP_PKEY* key) const noexcept { EVP_PKEY_free(key); }
    void operator()(GENERAL_NAMES* names) const noexcept { GENERAL_NAMES_free(names); }
    void operator()(SSL* ssl) const noexcept { SSL_free(ssl); }
    void operator()(SSL_CTX* context) const noexcept { SSL_CTX_free(context); }
    void operator()(X509* certificate) const noexcept { X509_free(certificate); }
    void operator()(X509_CRL* list) const noexcept { X509_CRL_free(list); }
    void operator()(X509_NAME* name) const noexcept { X509_NAME_free(name); }
    void operator()(X509_STORE* store) const noexcept { X509_STORE_free(store); }
    void operator()(STACK_OF(X509) * chain) const noexcept { sk_X509_pop_free(chain, X509_free); }
    void operator()(STACK_OF(X509_NAME) * names) const noexcept { sk_X509_NAME_pop_free(names, X509_NAME_free); }
    void operator()(unsigned char* bytes) const noexcept { OPENSSL_free(bytes); }
};

/// One reference to an object of OpenSSL's.
template <typename T>
using OpenSslPtr = std::unique_ptr<T, OpenSslDeleter>;

/// Takes over what an OpenSSL call has made. Throws `std::bad_alloc` for null.
template <typename T>
[[nodiscard]] OpenSslPtr<T> ownNew(T* made) {
    if (made == nullptr) throw std::bad_alloc{};
    return OpenSslPtr<T>{made};
}

/// Takes one more reference to `object`, with its type's `..._up_ref`.
template <typename T>
[[nodiscard]] OpenSslPtr<T> ownAgain(T* object, int (*addReference)(T*)) {
    if (addReference(object) != 1) throw std::bad_alloc{};
    return OpenSslPtr<T>{object};
}

} // namespace pinwheel::detail
