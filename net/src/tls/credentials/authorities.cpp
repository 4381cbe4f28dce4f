#include "tls/credentials/authorities.hpp"

#include "tls/credentials/store_settings.hpp"
#include "tls/errors.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

constexpr const char* storeProblem = "cannot set the authorities up";

/// `encode` is one of OpenSSL's `i2d_...`.
template <typename T>
TlsDigest digestOfEncoding(const T* object, int (*encode)(const T*, unsigned char**)) {
    unsigned char* bytes = nullptr;
    const int size = encode(object, &bytes);
    const OpenSslPtr<unsigned char> owner = ownNew(bytes);
    return digestOfText({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)});
}

void copyAdditions(const SSL_CTX* context, const Authorities& original, X509_STORE* target) {
    const Authorities present = Authorities::heldBy(context);
    for (const OpenSslPtr<X509>& certificate : present.certificates) {
        const bool wasAdded = std::ranges::count(original.certificates, certificate) == 0;
        if (wasAdded) requireTls(X509_STORE_add_cert(target, certificate.get()), storeProblem);
    }
    for (const OpenSslPtr<X509_CRL>& list : present.revocationLists) {
        const bool wasAdded = std::ranges::count(original.revocationLists, list) == 0;
        if (wasAdded) requireTls(X509_STORE_add_crl(target, list.get()), storeProblem);
    }
}

bool isSubjectIn(const Authorities& authorities, const X509_NAME* name) {
    return std::ranges::any_of(authorities.certificates, [name](const OpenSslPtr<X509>& certificate) {
        return X509_NAME_cmp(X509_get_subject_name(certificate.get()), name) == 0;
    });
}

/// Whether `context` still names all of `original` to its clients.
bool announcesAll(const SSL_CTX* context, const Authorities& original) {
    const STACK_OF(X509_NAME)* names = SSL_CTX_get_client_CA_list(context);
    return std::ranges::all_of(original.certificates, [names](const OpenSslPtr<X509>& certificate) {
        const X509_NAME* subject = X509_get_subject_name(certificate.get());
        for (int i = 0; i < sk_X509_NAME_num(names); ++i) {
            if (X509_NAME_cmp(sk_X509_NAME_value(names, i), subject) == 0) return true;
        }
        return false;
    });
}

void copyAddedNames(const SSL_CTX* context, const Authorities& original, STACK_OF(X509_NAME) * target) {
    const STACK_OF(X509_NAME)* present = SSL_CTX_get_client_CA_list(context);
    for (int i = 0; i < sk_X509_NAME_num(present); ++i) {
        const X509_NAME* name = sk_X509_NAME_value(present, i);
        if (isSubjectIn(original, name)) continue;
        OpenSslPtr<X509_NAME> copy = ownNew(X509_NAME_dup(name));
        if (sk_X509_NAME_push(target, copy.get()) == 0) throw std::bad_alloc{};
        [[maybe_unused]] const X509_NAME* ownedByTarget = copy.release();
    }
}

struct StoresForJobs {
    X509_STORE* verify = nullptr;
    X509_STORE* chain = nullptr;
};

StoresForJobs storesForJobsOf([[maybe_unused]] SSL* ssl) noexcept {
    StoresForJobs stores;
#ifdef SSL_get0_verify_cert_store // the first releases of OpenSSL 3.0 cannot tell
    SSL_get0_verify_cert_store(ssl, &stores.verify);
    SSL_get0_chain_cert_store(ssl, &stores.chain);
#endif
    return stores;
}

} // namespace

Authorities Authorities::heldBy(const SSL_CTX* context) {
    // A verification on another thread may sort the store, or add to it.
    X509_STORE* store = SSL_CTX_get_cert_store(context);
    requireTls(X509_STORE_lock(store), storeProblem);
    const std::unique_ptr<X509_STORE, decltype(&X509_STORE_unlock)> unlocker{store, X509_STORE_unlock};

    Authorities held;
    held.store = ownAgain(store, X509_STORE_up_ref);
    const STACK_OF(X509_OBJECT)* objects = X509_STORE_get0_objects(store);
    for (int i = 0; i < sk_X509_OBJECT_num(objects); ++i) {
        const X509_OBJECT* object = sk_X509_OBJECT_value(objects, i);
        X509* certificate = X509_OBJECT_get0_X509(object);
        if (certificate != nullptr) held.certificates.push_back(ownAgain(certificate, X509_up_ref));
        X509_CRL* list = X509_OBJECT_get0_X509_CRL(object);
        if (list != nullptr) held.revocationLists.push_back(ownAgain(list, X509_CRL_up_ref));
    }
    return held;
}

TlsDigest Authorities::digest() const {
    std::vector<TlsDigest> parts;
    parts.reserve(certificates.size() + revocationLists.size());
    for (const OpenSslPtr<X509>& certificate : certificates) {
        parts.push_back(digestOfEncoding(certificate.get(), i2d_X509_AUX)); // with what it is trusted for
    }
    for (const OpenSslPtr<X509_CRL>& list : revocationLists)
        parts.push_back(digestOfEncoding(list.get(), i2d_X509_CRL));
    std::ranges::sort(parts);
    return digestOfParts(parts);
}

void Authorities::announceIn(SSL_CTX* context) const {
    for (const OpenSslPtr<X509>& certificate : certificates) {
        requireTls(SSL_CTX_add_client_CA(context, certificate.get()), storeProblem);
    }
}

void Authorities::enforceRevocationLists() const {
    if (revocationLists.empty()) return;
    // Without the second flag, a revoked intermediate authority would pass.
    requireTls(X509_STORE_set_flags(store.get(), X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL), storeProblem);
}

ReplacementStore::ReplacementStore(const SSL_CTX* context, const Authorities& original, SSL_CTX* fresh)
    : store_{ownAgain(SSL_CTX_get_cert_store(fresh), X509_STORE_up_ref)} {
    copyAdditions(context, original, store_.get());
    copyStoreSettings(original.store.get(), store_.get());

    const STACK_OF(X509_NAME)* freshNames = SSL_CTX_get_client_CA_list(fresh);
    if (sk_X509_NAME_num(freshNames) <= 0) return;
    if (!announcesAll(context, original)) return; // the user has chosen the names
    announcedNames_ = ownNew(SSL_dup_CA_list(freshNames));
    copyAddedNames(context, original, announcedNames_.get());
}

Result<void> ReplacementStore::applyTo(SSL* ssl) const {
    if (announcedNames_) {
        OpenSslPtr<STACK_OF(X509_NAME)> names = ownNew(SSL_dup_CA_list(announcedNames_.get()));
        SSL_set_client_CA_list(ssl, names.release());
    }
    // The context's store both verifies the peer and completes our own chain, unless the user has set one for that job.
    const StoresForJobs own = storesForJobsOf(ssl);
    if (own.verify == nullptr) PINWHEEL_TRY(checkedTls(SSL_set1_verify_cert_store(ssl, store_.get())));
    if (own.chain == nullptr) PINWHEEL_TRY(checkedTls(SSL_set1_chain_cert_store(ssl, store_.get())));
    return {};
}

} // namespace pinwheel::detail
