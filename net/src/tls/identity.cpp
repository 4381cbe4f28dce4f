#include "tls/identity.hpp"

#include "tls/digest.hpp"
#include "tls/owned.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/err.h>

#include <arpa/inet.h>

#include <algorithm>

namespace pinwheel::detail {
namespace {

bool isControlCharacter(unsigned char character) noexcept { return character < 0x20 || character == 0x7f; }

/// In UTF-8. Empty if the text is malformed or has a control character.
std::string plainTextOf(const ASN1_STRING* string) {
    unsigned char* bytes = nullptr;
    const int size = ASN1_STRING_to_UTF8(&bytes, string);
    const OpenSslPtr<unsigned char> owner{bytes};
    if (size <= 0) return {};
    std::string text{bytes, bytes + size};
    if (std::ranges::any_of(text, isControlCharacter)) return {};
    return text;
}

/// Empty if the bytes are neither an IPv4 nor an IPv6 address.
std::string ipAddressTextOf(const ASN1_OCTET_STRING* bytes) {
    const auto size = static_cast<std::size_t>(ASN1_STRING_length(bytes));
    if (size != sizeof(in_addr) && size != sizeof(in6_addr)) return {};
    const int family = size == sizeof(in_addr) ? AF_INET : AF_INET6;
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(family, ASN1_STRING_get0_data(bytes), text.data(), text.size());
    return text.data();
}

std::string subjectTextOf(const X509_NAME* subject) {
    constexpr unsigned long keepsUtf8 = ~static_cast<unsigned long>(ASN1_STRFLGS_ESC_MSB);
    const OpenSslPtr<BIO> output = ownNew(BIO_new(BIO_s_mem()));
    const int printed = X509_NAME_print_ex(output.get(), subject, 0, XN_FLAG_RFC2253 & keepsUtf8);
    if (printed <= 0) return {}; // a part of a subject could be the whole of another
    char* text = nullptr;
    const long size = BIO_get_mem_data(output.get(), &text);
    return {text, static_cast<std::size_t>(size)};
}

/// A subject goes from the general to the specific, so this is its last common name.
std::string commonNameOf(const X509_NAME* subject) {
    std::string name;
    int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
    while (index >= 0) {
        name = plainTextOf(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
        index = X509_NAME_get_index_by_NID(subject, NID_commonName, index);
    }
    return name;
}

struct AlternativeName {
    std::string_view kind;
    std::string value; ///< Empty for a name that is left out.
};

AlternativeName readAlternativeName(const GENERAL_NAME& name) {
    switch (name.type) {
    case GEN_DNS: return {"DNS", plainTextOf(name.d.dNSName)};
    case GEN_IPADD: return {"IP", ipAddressTextOf(name.d.iPAddress)};
    case GEN_EMAIL: return {"email", plainTextOf(name.d.rfc822Name)};
    case GEN_URI: return {"URI", plainTextOf(name.d.uniformResourceIdentifier)};
    default: return {};
    }
}

std::vector<std::string> alternativeNamesOf(const X509* certificate) {
    void* extension = X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr);
    const OpenSslPtr<GENERAL_NAMES> names{static_cast<GENERAL_NAMES*>(extension)};
    std::vector<std::string> texts;
    for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
        const AlternativeName name = readAlternativeName(*sk_GENERAL_NAME_value(names.get(), i));
        if (!name.value.empty()) texts.push_back(fmt::format("{}:{}", name.kind, name.value));
    }
    return texts;
}

} // namespace

TlsContext::Identity identityOf(const X509* certificate) {
    const X509_NAME* subject = X509_get_subject_name(certificate);
    TlsContext::Identity identity{.subject = subjectTextOf(subject),
                                  .commonName = commonNameOf(subject),
                                  .alternativeNames = alternativeNamesOf(certificate),
                                  .fingerprint = fmt::format("{:02x}", fmt::join(fingerprintOf(certificate), ""))};
    ERR_clear_error(); // of any name that was malformed
    return identity;
}

std::optional<TlsContext::Identity> verifiedPeerOf(const SSL* ssl) {
    // The result is also X509_V_OK where there was no certificate to verify.
    const X509* certificate = SSL_get0_peer_certificate(ssl);
    if (certificate == nullptr || SSL_get_verify_result(ssl) != X509_V_OK) return std::nullopt;
    return identityOf(certificate);
}

} // namespace pinwheel::detail
