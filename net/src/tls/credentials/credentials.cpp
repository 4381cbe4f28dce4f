#include "tls/credentials/credentials.hpp"

#include "platform/pem_files.hpp"
#include "tls/credentials/store_settings.hpp"
#include "tls/errors.hpp"
#include "tls/ssl_context.hpp"

#include <openssl/err.h>

namespace pinwheel::detail {
namespace {

/// For a file that OpenSSL takes, and that is still of no use.
[[noreturn]] void refuseContents(const std::string& role, const std::string& file, const std::string& cause) {
    throw std::system_error{std::make_error_code(std::errc::invalid_argument),
                            "cannot use the " + role + " in " + file + ": " + cause};
}

/// Refuses new authorities where the user's settings would be lost, or would keep the old ones in force.
void requireReplaceableAuthorities(SSL_CTX* context, const CredentialFiles& files, const Authorities& original) {
    const auto refuse = [&](const std::string& cause) { refuseContents("new authorities", files.caFile, cause); };
    if (SSL_CTX_get_cert_store(context) != original.store.get()) {
        refuse("the context's store was replaced; change the one that `SSL_CTX_get_cert_store` gives instead");
    }
    if (hasExData(original.store.get())) {
        refuse("the context's store has `ex_data`, which cannot be copied; keep that in the `SSL_CTX` instead");
    }
    const bool cachesSessions = (SSL_CTX_get_session_cache_mode(context) & SSL_SESS_CACHE_SERVER) != 0;
    if (files.isForServer && cachesSessions) {
        refuse("the session cache would still admit the old ones' clients; leave it off, and let clients use tickets");
    }
}

} // namespace

Credentials Credentials::readInto(SSL_CTX* context, const CredentialFiles& files) {
    Credentials credentials;
    if (!files.certificates.empty()) credentials.readCertificates(context, files.certificates);
    if (!files.caFile.empty()) credentials.readAuthorities(context, files);
    return credentials;
}

void Credentials::readCertificates(SSL_CTX* context, const std::vector<TlsContext::CertificateFiles>& files) {
    certificates_.push_back(CertifiedKey::load(context, files.front()));
    names_.add(serverNamesOf(defaultCertificate().certificate()), 0);

    for (std::size_t position = 1; position < files.size(); ++position) {
        const OpenSslPtr<SSL_CTX> scratch = newScratchContext(context);
        CertifiedKey further = CertifiedKey::load(scratch.get(), files[position]);
        const std::vector<std::string> names = serverNamesOf(further.certificate());
        if (names.empty()) {
            refuseContents("certificate", files[position].certificateFile,
                           "it has no DNS name and no common name, so no client could ask for it");
        }
        names_.add(names, position);
        certificates_.push_back(std::move(further));
    }
}

void Credentials::readAuthorities(SSL_CTX* context, const CredentialFiles& files) {
    loadAuthorities(context, files.caFile);
    authorities_ = Authorities::heldBy(context);
    if (!files.isForServer) return;
    if (authorities_.certificates.empty()) refuseContents("authorities", files.caFile, "it holds no CERTIFICATE");
    authorities_.announceIn(context);
    authorities_.enforceRevocationLists();
    for (const OpenSslPtr<X509_CRL>& list : authorities_.revocationLists) {
        ticketStamp_.expireBy(X509_CRL_get0_nextUpdate(list.get()));
    }
}

Credentials Credentials::readAgain(SSL_CTX* context, const CredentialFiles& files, const Credentials& first,
                                   const Credentials& latest) {
    const OpenSslPtr<SSL_CTX> scratch = newScratchContext(context);
    Credentials fresh = readInto(scratch.get(), files);

    const bool lostLists = fresh.authorities_.revocationLists.empty() && !latest.authorities_.revocationLists.empty();
    if (files.isForServer && lostLists) {
        refuseContents("new authorities", files.caFile,
                       "it has lost its revocation lists; put them back, or restart to do without them");
    }
    if (!files.certificates.empty() && fresh.defaultCertificate().digest() != first.defaultCertificate().digest()) {
        fresh.outdatedCertificate_ = ownAgain(first.defaultCertificate().certificate(), X509_up_ref);
    }
    if (fresh.authorities_.digest() != first.authorities_.digest()) {
        requireReplaceableAuthorities(context, files, first.authorities_);
        fresh.store_.emplace(context, first.authorities_, scratch.get());
    }
    if (files.isForServer && fresh.digest() != first.digest()) fresh.ticketStamp_.files = fresh.digest();
    return fresh;
}

TlsDigest Credentials::digest() const {
    std::vector<TlsDigest> parts{authorities_.digest()};
    for (const CertifiedKey& certificate : certificates_) parts.push_back(certificate.digest());
    return digestOfParts(parts);
}

Result<void> Credentials::applyTo(SSL* ssl) const {
    ERR_clear_error();
    if (outdatedCertificate_) PINWHEEL_TRY(defaultCertificate().replaceIn(ssl, outdatedCertificate_.get()));
    if (store_) PINWHEEL_TRY(store_->applyTo(ssl));
    return setTicketStamp(ssl, ticketStamp_);
}

Result<void> Credentials::applyName(SSL* ssl, const std::string& name) const {
    const std::size_t position = names_.find(name);
    if (position == 0) return {};
    return certificates_[position].replaceAllIn(ssl);
}

} // namespace pinwheel::detail
