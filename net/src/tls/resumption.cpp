#include "tls/resumption.hpp"

#include "tls/errors.hpp"
#include "tls/owned.hpp"

#include <openssl/err.h>

namespace pinwheel::detail {
namespace {

/// Null for a chain that is null.
const ASN1_TIME* earliestExpiryIn(const STACK_OF(X509) * chain) noexcept {
    const ASN1_TIME* earliest = nullptr;
    for (int i = 0; i < sk_X509_num(chain); ++i) {
        const ASN1_TIME* expiry = X509_get0_notAfter(sk_X509_value(chain, i));
        if (earliest == nullptr || ASN1_TIME_compare(expiry, earliest) < 0) earliest = expiry;
    }
    return earliest;
}

/// A ticket has the client's certificate but not its chain, so the chain's expiry goes in as the application's data.
int putExpiryInTicket(SSL* ssl, void*) noexcept {
    const ASN1_TIME* expiry = earliestExpiryIn(SSL_get0_verified_chain(ssl));
    if (expiry == nullptr) return 1; // there is no certificate, or the session was resumed and has its expiry
    const auto size = static_cast<std::size_t>(ASN1_STRING_length(expiry));
    return SSL_SESSION_set1_ticket_appdata(SSL_get_session(ssl), ASN1_STRING_get0_data(expiry), size);
}

/// By the time that a full handshake of `ssl` would verify against. False if that cannot be found out.
bool isBeforeExpiry(SSL* ssl, SSL_SESSION* session) noexcept {
    void* data = nullptr;
    std::size_t size = 0;
    SSL_SESSION_get0_ticket_appdata(session, &data, &size);
    if (size == 0) return true;

    std::array<char, sizeof "YYYYMMDDHHMMSSZ"> text{};
    const std::string_view stored{static_cast<const char*>(data), size};
    stored.copy(text.data(), text.size() - 1);
    const OpenSslPtr<ASN1_TIME> expiry{ASN1_TIME_new()};
    if (!expiry) return false;
    const int parsed = ASN1_TIME_set_string(expiry.get(), text.data());
    if (parsed != 1) return false;

    const X509_VERIFY_PARAM* parameters = SSL_get0_param(ssl);
    const bool timeIsFixed = (X509_VERIFY_PARAM_get_flags(parameters) & X509_V_FLAG_USE_CHECK_TIME) != 0;
    time_t fixedTime = X509_VERIFY_PARAM_get_time(parameters);
    return X509_cmp_time(expiry.get(), timeIsFixed ? &fixedTime : nullptr) > 0;
}

SSL_TICKET_RETURN judgeTicket(SSL* ssl, SSL_SESSION* session, const unsigned char*, std::size_t,
                              SSL_TICKET_STATUS status, void*) noexcept {
    const bool wasDecrypted = status == SSL_TICKET_SUCCESS || status == SSL_TICKET_SUCCESS_RENEW;
    if (!wasDecrypted || !isBeforeExpiry(ssl, session)) return SSL_TICKET_RETURN_IGNORE_RENEW;
    return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

} // namespace

TlsDigest digestOfSessionIdContext(SSL_CTX* context) {
    // OpenSSL shows the value only in a session. The least that makes one is a client's hello, which goes to memory.
    const OpenSslPtr<SSL> client = ownNew(SSL_new(context));
    SSL_set_info_callback(client.get(), [](const SSL*, int, int) {}); // the user's callbacks are for real connections
    SSL_set_msg_callback(client.get(), nullptr);
    SSL_set0_rbio(client.get(), ownNew(BIO_new(BIO_s_mem())).release());
    SSL_set0_wbio(client.get(), ownNew(BIO_new(BIO_s_mem())).release());
    (void)SSL_connect(client.get()); // it stops for want of an answer

    const SSL_SESSION* session = SSL_get_session(client.get());
    if (session == nullptr) throw std::system_error{takeTlsError(), "cannot read the session id context"};
    ERR_clear_error();
    unsigned size = 0;
    const unsigned char* bytes = SSL_SESSION_get0_id_context(session, &size);
    return digestOfText({reinterpret_cast<const char*>(bytes), size});
}

void endTicketsWithTheirCertificates(SSL_CTX* context) {
    const int returned = SSL_CTX_set_session_ticket_cb(context, putExpiryInTicket, judgeTicket, nullptr);
    requireTls(returned, "cannot set the callbacks for tickets");
}

} // namespace pinwheel::detail
