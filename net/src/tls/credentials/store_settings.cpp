#include "tls/credentials/store_settings.hpp"

#include "tls/errors.hpp"

#include <openssl/x509.h>

namespace pinwheel::detail {

void copyStoreSettings(const X509_STORE* source, X509_STORE* target) {
    requireTls(X509_STORE_set1_param(target, X509_STORE_get0_param(source)), "cannot copy the store's parameters");
    X509_STORE_set_verify(target, X509_STORE_get_verify(source));
    X509_STORE_set_verify_cb(target, X509_STORE_get_verify_cb(source));
    X509_STORE_set_get_issuer(target, X509_STORE_get_get_issuer(source));
    X509_STORE_set_check_issued(target, X509_STORE_get_check_issued(source));
    X509_STORE_set_check_revocation(target, X509_STORE_get_check_revocation(source));
    X509_STORE_set_get_crl(target, X509_STORE_get_get_crl(source));
    X509_STORE_set_check_crl(target, X509_STORE_get_check_crl(source));
    X509_STORE_set_cert_crl(target, X509_STORE_get_cert_crl(source));
    X509_STORE_set_check_policy(target, X509_STORE_get_check_policy(source));
    X509_STORE_set_lookup_certs(target, X509_STORE_get_lookup_certs(source));
    X509_STORE_set_lookup_crls(target, X509_STORE_get_lookup_crls(source));
    X509_STORE_set_cleanup(target, X509_STORE_get_cleanup(source));
}

bool hasExData(const X509_STORE* store) noexcept {
    // OpenSSL does not tell how many indexes there are. It counts them up from 0, one for each kind of data.
    constexpr int indexLimit = 4096;
    for (int index = 0; index < indexLimit; ++index) {
        if (X509_STORE_get_ex_data(store, index) != nullptr) return true;
    }
    return false;
}

} // namespace pinwheel::detail
