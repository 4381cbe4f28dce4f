#include "platform/pem_files.hpp"

#include "tls/errors.hpp"
#include "tls/owned.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace pinwheel::detail {
namespace {

OpenSslPtr<BIO> openForReading(const std::string& file) noexcept {
    return OpenSslPtr<BIO>{BIO_new_file(file.c_str(), "r")};
}

/// What follows "BEGIN" in each block of a PEM file.
std::vector<std::string> pemLabelsIn(const std::string& file) {
    std::vector<std::string> labels;
    const OpenSslPtr<BIO> source = openForReading(file);
    while (source) {
        char* label = nullptr;
        char* header = nullptr;
        unsigned char* data = nullptr;
        long size = 0;
        const int returned = PEM_read_bio(source.get(), &label, &header, &data, &size);
        if (returned != 1) break;
        const std::unique_ptr<char, void (*)(char*)> owner{label, [](char* text) { OPENSSL_free(text); }};
        OPENSSL_free(header);
        OPENSSL_clear_free(data, static_cast<std::size_t>(size));
        labels.emplace_back(label);
    }
    ERR_clear_error();
    return labels;
}

/// Says what `file` is, if it plainly holds no block whose label ends in `wanted`. Otherwise empty.
std::string describeWrongFile(const std::string& file, std::string_view wanted) {
    std::error_code ignored;
    const std::filesystem::file_status status = std::filesystem::status(file, ignored);
    if (is_directory(status)) return "it is a directory";
    if (!is_regular_file(status)) return {}; // a pipe cannot be read again
    const std::vector<std::string> labels = pemLabelsIn(file);
    if (labels.empty()) return "it is not in PEM format, or is damaged";
    if (std::ranges::any_of(labels, [&](const std::string& label) { return label.ends_with(wanted); })) return {};
    return fmt::format("it holds a PEM {}, and no {}", labels.front(), wanted);
}

/// OpenSSL's errors name neither the file nor the usual mistakes. This holds a file's name and what the file is meant
/// to be, and throws errors that say both.
class PemFile {
public:
    PemFile(const std::string& name, std::string_view role, std::string_view label)
        : name_{name}, role_{role}, label_{label} {
        const std::size_t zero = name.find('\0');
        if (zero != std::string::npos) {
            throw std::system_error{
                std::make_error_code(std::errc::invalid_argument),
                fmt::format("the name of the {} file has a zero byte after \"{}\"", role, name.substr(0, zero))};
        }
        ERR_clear_error();
    }

    /// Refuses the file unless an OpenSSL call gave 1, its value for success.
    void require(int returned) const {
        if (returned != 1) refuse();
    }

    /// Throws OpenSSL's pending error, with `cause` if that is not empty.
    [[noreturn]] void refuse(std::string_view cause) const { refuse(takeTlsError(), cause); }

    /// Throws OpenSSL's pending error, with what a look at the file shows.
    [[noreturn]] void refuse() const {
        const std::error_code error = takeTlsError();
        const bool couldOpen = error != std::errc::permission_denied;
        refuse(error, couldOpen ? describeWrongFile(name_, label_) : "");
    }

private:
    [[noreturn]] void refuse(std::error_code error, std::string_view cause) const {
        const std::string_view separator = cause.empty() ? "" : ": ";
        throw std::system_error{error, fmt::format("cannot use the {} in {}{}{}", role_, name_, separator, cause)};
    }

    const std::string& name_;
    std::string_view role_;
    std::string_view label_;
};

/// A `pem_password_cb` that only sets the `bool` at `asked`.
int notePassphraseRequest(char*, int, int, void* asked) noexcept {
    *static_cast<bool*>(asked) = true;
    return -1;
}

} // namespace

void loadCertificateChain(SSL_CTX* context, const std::string& file) {
    const PemFile pem{file, "certificate", "CERTIFICATE"};
    pem.require(SSL_CTX_use_certificate_chain_file(context, file.c_str()));
}

void loadPrivateKey(SSL_CTX* context, const std::string& file, const std::string& certificateFile) {
    const PemFile pem{file, "key", "PRIVATE KEY"};
    const OpenSslPtr<BIO> source = openForReading(file);
    if (!source) pem.refuse();

    bool hasPassphrase = false;
    const OpenSslPtr<EVP_PKEY> key{
        PEM_read_bio_PrivateKey(source.get(), nullptr, notePassphraseRequest, &hasPassphrase)};
    if (!key && hasPassphrase) pem.refuse("it has a passphrase, which `openssl pkey` can remove");
    if (!key) pem.refuse();

    ERR_clear_error();
    if (X509_check_private_key(SSL_CTX_get0_certificate(context), key.get()) != 1) {
        pem.refuse("it is a mismatch for the first certificate in " + certificateFile);
    }
    pem.require(SSL_CTX_use_PrivateKey(context, key.get()));
}

void loadAuthorities(SSL_CTX* context, const std::string& file) {
    const PemFile pem{file, "authorities", "CERTIFICATE"};
    pem.require(SSL_CTX_load_verify_file(context, file.c_str()));
}

void loadSystemAuthorities(SSL_CTX* context) {
    const int returned = SSL_CTX_set_default_verify_paths(context);
    if (returned != 1) throw std::system_error{takeTlsError(), "cannot read the system's certificates"};
}

std::string absolutePathOf(const std::string& file) {
    if (file.empty()) return file;
    std::error_code error;
    const std::filesystem::path absolute = std::filesystem::absolute(file, error);
    return error ? file : absolute.string();
}

} // namespace pinwheel::detail
