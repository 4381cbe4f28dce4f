#include "tls/digest.hpp"

#include "tls/errors.hpp"

#include <openssl/evp.h>
#include <openssl/x509.h>

namespace pinwheel::detail {

TlsDigest digestOfText(std::string_view text) {
    TlsDigest digest{};
    const int returned = EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
    requireTls(returned, "cannot compute a SHA-256");
    return digest;
}

TlsDigest digestOfParts(std::span<const TlsDigest> parts) {
    return digestOfText({reinterpret_cast<const char*>(parts.data()), parts.size_bytes()});
}

TlsDigest fingerprintOf(const X509* certificate) {
    TlsDigest digest{};
    const int returned = X509_digest(certificate, EVP_sha256(), digest.data(), nullptr);
    requireTls(returned, "cannot compute a certificate's SHA-256");
    return digest;
}

} // namespace pinwheel::detail
