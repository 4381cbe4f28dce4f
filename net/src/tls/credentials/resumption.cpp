#include "tls/credentials/resumption.hpp"

#include "tls/errors.hpp"

#include <openssl/ssl.h>

#include <algorithm>
#include <cstring>
#include <memory>

namespace pinwheel::detail {
namespace {

/// Null means now. A malformed time is long past.
std::chrono::sys_seconds secondsOf(const ASN1_TIME* time) noexcept {
    using namespace std::chrono;
    std::tm parts{};
    const int parsed = ASN1_TIME_to_tm(time, &parts);
    if (parsed != 1) return sys_seconds::min();
    const sys_days date = year{parts.tm_year + 1900} / (parts.tm_mon + 1) / parts.tm_mday;
    return date + hours{parts.tm_hour} + minutes{parts.tm_min} + seconds{parts.tm_sec};
}

/// The time that a full handshake of `ssl` would verify against.
std::chrono::sys_seconds verificationTimeOf(SSL* ssl) noexcept {
    const X509_VERIFY_PARAM* parameters = SSL_get0_param(ssl);
    const bool timeIsFixed = (X509_VERIFY_PARAM_get_flags(parameters) & X509_V_FLAG_USE_CHECK_TIME) != 0;
    if (!timeIsFixed) return secondsOf(nullptr);
    return std::chrono::sys_seconds{std::chrono::seconds{X509_VERIFY_PARAM_get_time(parameters)}};
}

void deleteStamp(void*, void* stamp, CRYPTO_EX_DATA*, int, long, void*) noexcept {
    delete static_cast<TicketStamp*>(stamp);
}

/// An `SSL` owns its stamp, since it may make tickets after its handshake.
int stampIndex() noexcept {
    static const int index = SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, deleteStamp);
    return index;
}

TicketStamp stampOf(const SSL* ssl) noexcept {
    const auto* stamp = static_cast<const TicketStamp*>(SSL_get_ex_data(ssl, stampIndex()));
    return stamp != nullptr ? *stamp : TicketStamp{};
}

TicketStamp stampOf(SSL_SESSION* session) noexcept {
    void* data = nullptr;
    std::size_t size = 0;
    SSL_SESSION_get0_ticket_appdata(session, &data, &size);
    TicketStamp stamp;
    if (size == sizeof stamp) std::memcpy(&stamp, data, size);
    return stamp;
}

int putInTicket(SSL* ssl, const TicketStamp& stamp) noexcept {
    if (stamp == TicketStamp{}) return 1; // the application's data stays the user's
    return SSL_SESSION_set1_ticket_appdata(SSL_get_session(ssl), &stamp, sizeof stamp);
}

int stampTicket(SSL* ssl, void*) noexcept { return putInTicket(ssl, stampOf(ssl)); }

/// A ticket has the client's certificate but not its chain, so the chain's expiry goes in the stamp.
int stampTicketWithChain(SSL* ssl, void*) noexcept {
    const STACK_OF(X509)* chain = SSL_get0_verified_chain(ssl);
    if (chain == nullptr && SSL_session_reused(ssl) == 1) return 1; // the session has its stamp
    TicketStamp stamp = stampOf(ssl);
    for (int i = 0; i < sk_X509_num(chain); ++i) stamp.expireBy(X509_get0_notAfter(sk_X509_value(chain, i)));
    return putInTicket(ssl, stamp);
}

SSL_TICKET_RETURN judgeTicket(SSL* ssl, SSL_SESSION* session, const unsigned char*, std::size_t,
                              SSL_TICKET_STATUS status, void*) noexcept {
    const bool wasDecrypted = status == SSL_TICKET_SUCCESS || status == SSL_TICKET_SUCCESS_RENEW;
    if (!wasDecrypted) return SSL_TICKET_RETURN_IGNORE_RENEW;
    const TicketStamp stamp = stampOf(session);
    const bool isGood = stamp.files == stampOf(ssl).files && verificationTimeOf(ssl) < stamp.expiry;
    if (!isGood) return SSL_TICKET_RETURN_IGNORE_RENEW;
    return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

} // namespace

void TicketStamp::expireBy(const ASN1_TIME* time) noexcept {
    if (time != nullptr) expiry = std::min(expiry, secondsOf(time));
}

void useTicketStamps(SSL_CTX* context, bool endsWithChain) {
    const auto stamper = endsWithChain ? stampTicketWithChain : stampTicket;
    const int returned = SSL_CTX_set_session_ticket_cb(context, stamper, judgeTicket, nullptr);
    requireTls(returned, "cannot set the callbacks for tickets");
}

Result<void> setTicketStamp(SSL* ssl, const TicketStamp& stamp) {
    if (stamp == TicketStamp{}) return {};
    auto copy = std::make_unique<TicketStamp>(stamp);
    PINWHEEL_TRY(checkedTls(SSL_set_ex_data(ssl, stampIndex(), copy.get())));
    [[maybe_unused]] const TicketStamp* ownedBySsl = copy.release();
    return {};
}

} // namespace pinwheel::detail
