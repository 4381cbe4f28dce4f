#include "tls/host_name.hpp"

#include "tls/errors.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <arpa/inet.h>

#include <string>
#include <vector>

namespace pinwheel::detail {
namespace {

/// The address as a certificate has it; empty if `host` is none. OpenSSL's own parser ignores what follows a blank.
std::vector<unsigned char> ipAddressBytes(std::string_view host) {
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    const bool isIpv6 = host.contains(':');
    if (isIpv6) host = host.substr(0, host.find('%')); // the zone means nothing to the peer
    std::vector<unsigned char> bytes(isIpv6 ? sizeof(in6_addr) : sizeof(in_addr));
    const bool parsed = inet_pton(isIpv6 ? AF_INET6 : AF_INET, std::string{host}.c_str(), bytes.data()) == 1;
    if (!parsed) return {};
    return bytes;
}

Result<void> expectName(SSL* ssl, const std::string& name) {
    // To OpenSSL, an empty name means "check none", and a leading dot "any name below this".
    if (name.empty() || name.starts_with('.') || name.ends_with('.')) return failure(std::errc::invalid_argument);
    X509_VERIFY_PARAM* checks = SSL_get0_param(ssl);
    const unsigned contextFlags = X509_VERIFY_PARAM_get_hostflags(checks);
    X509_VERIFY_PARAM_set_hostflags(checks, contextFlags | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    PINWHEEL_TRY(checkedTls(X509_VERIFY_PARAM_set1_host(checks, name.data(), name.size())));
    return checkedTls(SSL_set_tlsext_host_name(ssl, name.c_str()));
}

} // namespace

Result<void> expectHost(SSL* ssl, std::string_view host) {
    if (host.contains('\0')) return failure(std::errc::invalid_argument);
    host = trimmed(host);
    // RFC 6066, section 3: a server name has no last dot, and is never an address.
    if (host.ends_with('.')) host.remove_suffix(1);
    ERR_clear_error();

    const std::vector<unsigned char> address = ipAddressBytes(host);
    if (address.empty()) return expectName(ssl, std::string{host});
    return checkedTls(X509_VERIFY_PARAM_set1_ip(SSL_get0_param(ssl), address.data(), address.size()));
}

} // namespace pinwheel::detail
