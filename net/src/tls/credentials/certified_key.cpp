#include "tls/credentials/certified_key.hpp"

#include "platform/pem_files.hpp"
#include "tls/errors.hpp"

#include <vector>

namespace pinwheel::detail {

CertifiedKey::CertifiedKey(X509* certificate, EVP_PKEY* key, STACK_OF(X509) * chain)
    : certificate_{ownAgain(certificate, X509_up_ref)}, key_{ownAgain(key, EVP_PKEY_up_ref)} {
    if (chain != nullptr) chain_ = ownNew(X509_chain_up_ref(chain));
}

CertifiedKey CertifiedKey::load(SSL_CTX* context, const TlsContext::CertificateFiles& files) {
    loadCertificateChain(context, files.certificateFile);
    loadPrivateKey(context, files.keyFile, files.certificateFile);
    STACK_OF(X509)* chain = nullptr;
    SSL_CTX_get0_chain_certs(context, static_cast<void*>(&chain));
    return {SSL_CTX_get0_certificate(context), SSL_CTX_get0_privatekey(context), chain};
}

Result<void> CertifiedKey::addTo(SSL* ssl) const noexcept {
    constexpr int replacesSameType = 1;
    return checkedTls(SSL_use_cert_and_key(ssl, certificate_.get(), key_.get(), chain_.get(), replacesSameType));
}

Result<void> CertifiedKey::replaceAllIn(SSL* ssl) const noexcept {
    SSL_certs_clear(ssl);
    return addTo(ssl);
}

Result<void> CertifiedKey::replaceIn(SSL* ssl, const X509* old) const {
    // OpenSSL can take away only all the certificates, so the others are noted and put back.
    std::vector<CertifiedKey> others;
    long found = SSL_set_current_cert(ssl, SSL_CERT_SET_FIRST);
    while (found == 1) {
        X509* certificate = SSL_get_certificate(ssl);
        STACK_OF(X509)* chain = nullptr;
        SSL_get0_chain_certs(ssl, static_cast<void*>(&chain));
        if (certificate != old) others.push_back({certificate, SSL_get_privatekey(ssl), chain});
        found = SSL_set_current_cert(ssl, SSL_CERT_SET_NEXT);
    }
    SSL_certs_clear(ssl);
    for (const CertifiedKey& other : others) PINWHEEL_TRY(other.addTo(ssl));
    return addTo(ssl);
}

TlsDigest CertifiedKey::digest() const {
    std::vector<TlsDigest> parts{fingerprintOf(certificate())};
    for (int i = 0; i < sk_X509_num(chain_.get()); ++i) parts.push_back(fingerprintOf(sk_X509_value(chain_.get(), i)));
    return digestOfParts(parts);
}

} // namespace pinwheel::detail
