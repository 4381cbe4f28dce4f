#pragma once

#include <support/sockets.hpp>
#include <tls/owned.hpp>

#include <openssl/pem.h>

#include <filesystem>
#include <fstream>

namespace pinwheel::test {

/// A certificate and its key, in memory and in files.
struct Issued {
    detail::OpenSslPtr<X509> certificate;
    detail::OpenSslPtr<EVP_PKEY> key;
    TlsContext::CertificateFiles files;
};

/// What a certificate is to say.
struct IssueRequest {
    std::string commonName = {};
    std::vector<std::string> dnsNames = {};
    /// More alternative names, as in openssl.cnf. Only without `dnsNames`.
    std::string otherNames = {};
    /// If null, the certificate signs itself.
    const Issued* signer = nullptr;
    bool isAuthority = false;
    bool hasEd25519Key = false;
    long days = 30;
};

/// Makes certificates in files that last as long as this does. Unlike the `openssl` program it is quick, and takes any
/// bytes as a name.
class Issuer {
public:
    Issuer() {
        std::string pattern = std::filesystem::temp_directory_path() / "pinwheel-XXXXXX";
        directory_ = mkdtemp(pattern.data());
    }
    ~Issuer() { std::filesystem::remove_all(directory_); }

    /// Writes `name`.pem and `name`.key, over any that are there. The chain has the signer, unless that is a root.
    Issued issue(const std::string& name, const IssueRequest& request) {
        Issued issued{detail::ownNew(X509_new()), newKey(request), {path(name + ".pem"), path(name + ".key")}};
        describe(issued.certificate.get(), request);
        X509_set_pubkey(issued.certificate.get(), issued.key.get());
        const Issued& signer = request.signer != nullptr ? *request.signer : issued;
        X509_set_issuer_name(issued.certificate.get(), X509_get_subject_name(signer.certificate.get()));
        X509_sign(issued.certificate.get(), signer.key.get(), EVP_sha256());

        const auto chain = detail::ownNew(BIO_new_file(issued.files.certificateFile.c_str(), "w"));
        PEM_write_bio_X509(chain.get(), issued.certificate.get());
        const bool signerIsRoot = X509_self_signed(signer.certificate.get(), 0) == 1;
        if (!signerIsRoot) PEM_write_bio_X509(chain.get(), signer.certificate.get());
        const auto key = detail::ownNew(BIO_new_file(issued.files.keyFile.c_str(), "w"));
        PEM_write_bio_PrivateKey(key.get(), issued.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
        return issued;
    }

    /// Adds to the authority's file a list that revokes `revoked`, and expires after `days`.
    static void revoke(const Issued& authority, const Issued& revoked, int days = 30) {
        const auto list = detail::ownNew(X509_CRL_new());
        const auto yesterday = detail::ownNew(X509_time_adj_ex(nullptr, -1, 0, nullptr));
        X509_CRL_set_issuer_name(list.get(), X509_get_subject_name(authority.certificate.get()));
        X509_CRL_set1_lastUpdate(list.get(), yesterday.get());
        const auto expiry = detail::ownNew(X509_time_adj_ex(nullptr, days, 0, nullptr));
        X509_CRL_set1_nextUpdate(list.get(), expiry.get());
        X509_REVOKED* entry = X509_REVOKED_new();
        X509_REVOKED_set_serialNumber(entry, X509_get_serialNumber(revoked.certificate.get()));
        X509_REVOKED_set_revocationDate(entry, yesterday.get());
        X509_CRL_add0_revoked(list.get(), entry);
        X509_CRL_sign(list.get(), authority.key.get(), EVP_sha256());
        const auto file = detail::ownNew(BIO_new_file(authority.files.certificateFile.c_str(), "a"));
        PEM_write_bio_X509_CRL(file.get(), list.get());
    }

private:
    [[nodiscard]] std::string path(const std::string& name) const { return directory_ / name; }

    [[nodiscard]] static detail::OpenSslPtr<EVP_PKEY> newKey(const IssueRequest& request) {
        if (request.hasEd25519Key) return detail::ownNew(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
        return detail::ownNew(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
    }

    void describe(X509* certificate, const IssueRequest& request) {
        X509_set_version(certificate, X509_VERSION_3);
        ASN1_INTEGER_set(X509_get_serialNumber(certificate), ++serial_);
        X509_time_adj_ex(X509_getm_notBefore(certificate), -2, 0, nullptr);
        X509_time_adj_ex(X509_getm_notAfter(certificate), static_cast<int>(request.days), 0, nullptr);
        addToSubject(certificate, "O", "Example");
        if (!request.commonName.empty()) addToSubject(certificate, "CN", request.commonName);
        if (request.isAuthority) addExtension(certificate, NID_basic_constraints, "critical,CA:TRUE");
        if (!request.otherNames.empty()) addExtension(certificate, NID_subject_alt_name, request.otherNames);
        if (!request.dnsNames.empty()) addDnsNames(certificate, request.dnsNames);
    }

    static void addToSubject(X509* certificate, const char* field, const std::string& text) {
        const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
        const int size = static_cast<int>(text.size());
        X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_UTF8, bytes, size, -1, 0);
    }

    static void addExtension(X509* certificate, int kind, const std::string& value) {
        X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str());
        X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }

    static void addDnsNames(X509* certificate, const std::vector<std::string>& texts) {
        const auto names = detail::ownNew(GENERAL_NAMES_new());
        for (const std::string& text : texts) {
            ASN1_IA5STRING* value = ASN1_IA5STRING_new();
            ASN1_STRING_set(value, text.data(), static_cast<int>(text.size()));
            GENERAL_NAME* name = GENERAL_NAME_new();
            GENERAL_NAME_set0_value(name, GEN_DNS, value);
            sk_GENERAL_NAME_push(names.get(), name);
        }
        X509_add1_ext_i2d(certificate, NID_subject_alt_name, names.get(), 0, X509V3_ADD_DEFAULT);
    }

    std::filesystem::path directory_;
    long serial_ = 0;
};

} // namespace pinwheel::test
