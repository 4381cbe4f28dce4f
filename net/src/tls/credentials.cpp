#include "tls/credentials.hpp"

#include "platform/pem_files.hpp"
#include "tls/errors.hpp"
#include "tls/resumption.hpp"
#include "tls/ssl_context.hpp"

#include <openssl/err.h>

namespace pinwheel::detail {
namespace {

/// For a file that OpenSSL takes, and that is still of no use.
[[noreturn]] void refuseContents(const std::string& role, const std::string& file, const std::string& cause) {
    throw std::system_error{std::make_error_code(std::errc::invalid_argument),
                            "cannot use the " + role + " in " + file + ": " + cause};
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
}

Credentials Credentials::readAgain(SSL_CTX* context, const CredentialFiles& files, const Credentials& first) {
    const OpenSslPtr<SSL_CTX> scratch = newScratchContext(context);
    Credentials fresh = readInto(scratch.get(), files);

    if (!files.certificates.empty() && fresh.defaultCertificate().digest() != first.defaultCertificate().digest()) {
        fresh.outdatedCertificate_ = ownAgain(first.defaultCertificate().certificate(), X509_up_ref);
    }
    if (fresh.authorities_.digest() != first.authorities_.digest()) {
        fresh.store_.emplace(context, first.authorities_, scratch.get());
    }
    if (files.isForServer && fresh.digest() != first.digest()) {
        // Contexts that the user has kept apart by their session id contexts stay apart.
        fresh.sessionScope_ = digestOfParts(std::array{digestOfSessionIdContext(context), fresh.digest()});
    }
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
    return applySessionScope(ssl, "");
}

Result<void> Credentials::applyName(SSL* ssl, const std::string& name) const {
    const std::size_t position = names_.find(name);
    if (position != 0) PINWHEEL_TRY(certificates_[position].replaceAllIn(ssl));
    return applySessionScope(ssl, name);
}

Result<void> Credentials::applySessionScope(SSL* ssl, std::string_view name) const {
    if (!sessionScope_) return {};
    // A user's callback may move `ssl` to a stricter context for some names. An `SSL` that has a session id context of
    // its own does not take that context's, so the name keeps their sessions apart.
    const TlsDigest id = digestOfParts(std::array{*sessionScope_, digestOfText(name)});
    return checkedTls(SSL_set_session_id_context(ssl, id.data(), static_cast<unsigned>(id.size())));
}

} // namespace pinwheel::detail
