#include <pinwheel/net/tls_stream.hpp>

#include "tls/alpn.hpp"
#include "tls/credentials/credential_source.hpp"
#include "tls/credentials/server_name.hpp"
#include "tls/credentials/server_name_hook.hpp"
#include "tls/errors.hpp"
#include "tls/host_name.hpp"
#include "tls/identity.hpp"
#include "tls/session.hpp"

namespace pinwheel {
namespace {

/// OpenSSL keeps the reason for refusing a certificate apart from the handshake's error.
std::error_code explainHandshakeError(const SSL* ssl, std::error_code error) noexcept {
    if (!detail::isTlsError(error) || SSL_get_verify_mode(ssl) == SSL_VERIFY_NONE) return error;
    const long verification = SSL_get_verify_result(ssl);
    return verification != X509_V_OK ? detail::certificateError(verification) : error;
}

} // namespace

TcpStream& detail::StreamAccess::tcpOf(const TlsStream& stream) noexcept { return stream.session_->tcp(); }

std::optional<bool> detail::StreamAccess::peekEnd(TlsStream& stream) {
    const Result<std::optional<std::size_t>> peeked = stream.session_->tryPeek();
    if (!peeked) return true;
    if (!*peeked) return std::nullopt;
    return **peeked == 0;
}

bool detail::StreamAccess::isAtRest(TlsStream& stream) noexcept { return stream.session_->isAtRest(); }

bool detail::StreamAccess::holdsPartOfRecord(const TlsStream& stream) noexcept {
    return stream.session_->holdsPartOfRecord();
}

TlsStream::TlsStream() = default;
TlsStream::TlsStream(TlsStream&&) noexcept = default;
TlsStream& TlsStream::operator=(TlsStream&&) noexcept = default;
TlsStream::~TlsStream() = default;

Result<void> TlsStream::handshake(Session& session, Deadline deadline) {
    detail::maybeYieldBefore("TLS handshake", detail::Cost::SystemCall);
    const auto done = session.retryUntilReady(deadline, "TLS handshake", [&] { return session.tryHandshake(); });
    if (!done) return failure(explainHandshakeError(session.ssl(), done.error()));
    if (SSL_is_init_finished(session.ssl()) != 1) return failure(Error::EndOfStream);
    return {};
}

TlsStream TlsStream::fromSession(std::unique_ptr<Session> session) {
    TlsStream stream;
    stream.session_ = std::move(session);
    return stream;
}

Result<TlsStream> TlsStream::accept(TcpStream stream, const TlsContext& context, Deadline deadline) {
    return detail::StreamAccess::acceptTls(std::move(stream), context, deadline, false);
}

Result<TlsStream> detail::StreamAccess::acceptTls(TcpStream stream, const TlsContext& context, Deadline deadline,
                                                  bool offersHttp2) {
    auto session = std::make_unique<TlsStream::Session>(std::move(stream), context);
    SSL_set_accept_state(session->ssl());
    if (offersHttp2) offerHttp2(session->ssl());
    const std::shared_ptr<const Credentials> credentials = context.credentials_->current();
    PINWHEEL_TRY(credentials->applyTo(session->ssl()));

    ServerNameHook hook{session->ssl(), *credentials};
    const Result<void> done = TlsStream::handshake(*session, deadline);
    std::string serverName = PINWHEEL_TRY(hook.takeName());
    PINWHEEL_TRY(done);
    session->setServerName(std::move(serverName));
    serverOf(session->tcp()).renewGrace(); // the handshake was no request
    return TlsStream::fromSession(std::move(session));
}

Result<TlsStream> TlsStream::connect(TcpStream stream, const TlsContext& context, const std::string& hostName,
                                     Deadline deadline) {
    auto session = std::make_unique<Session>(std::move(stream), context);
    SSL_set_connect_state(session->ssl());
    PINWHEEL_TRY(detail::expectHost(session->ssl(), hostName));
    PINWHEEL_TRY(context.credentials_->current()->applyTo(session->ssl()));
    const char* sentName = SSL_get_servername(session->ssl(), TLSEXT_NAMETYPE_host_name);
    if (sentName != nullptr) session->setServerName(detail::normalizedName(sentName));
    PINWHEEL_TRY(handshake(*session, deadline));
    return fromSession(std::move(session));
}

Result<std::optional<std::size_t>> TlsStream::tryRead(std::span<char> buffer) {
    return session_ ? session_->tryRead(buffer) : failure(Error::Closed);
}

Result<std::optional<std::size_t>> TlsStream::tryWrite(std::string_view bytes) {
    return session_ ? session_->tryWrite(bytes) : failure(Error::Closed);
}

Result<std::size_t> TlsStream::read(std::span<char> buffer, Deadline deadline) {
    constexpr const char* what = "TlsStream::read";
    detail::maybeYieldBefore(what, detail::Cost::SystemCall);
    if (!session_) return failure(Error::Closed);
    return session_->retryUntilReady(deadline, what, [&] { return tryRead(buffer); });
}

Result<std::size_t> TlsStream::write(std::string_view bytes, Deadline deadline) {
    constexpr const char* what = "TlsStream::write";
    if (!session_) return failure(Error::Closed);
    const detail::MaybeYieldAfter fairness{what, detail::Cost::SystemCall};
    return session_->retryUntilReady(deadline, what, [&] { return tryWrite(bytes); });
}

Result<void> TlsStream::writeAll(std::string_view bytes, Deadline deadline) {
    constexpr const char* what = "TlsStream::writeAll";
    if (!session_) return failure(Error::Closed);
    const detail::MaybeYieldAfter fairness{what, detail::Cost::SystemCall};
    return session_->writes().writeAll(bytes, [&](std::string_view rest) {
        if (rest.size() != bytes.size()) detail::maybeYieldBefore(what, detail::Cost::SystemCall); // between records
        return session_->retryUntilReady(deadline, what, [&] { return tryWrite(rest); });
    });
}

bool TlsStream::isReadable() const {
    if (session_) return session_->isReadable();
    detail::noteReady();
    return true;
}

Result<void> TlsStream::awaitRequest(Deadline deadline) {
    detail::requireFiber("TlsStream::awaitRequest");
    return session_ ? session_->awaitRequest(deadline) : failure(Error::Closed);
}

Result<void> TlsStream::shutdownWrite(Deadline deadline) {
    return session_ ? session_->shutdownWrite(deadline) : failure(Error::Closed);
}

void TlsStream::close() noexcept {
    if (session_) session_->close(); // the session stays, for the fibers that this wakes
}

bool TlsStream::draining() const noexcept { return session_ && session_->tcp().draining(); }
bool TlsStream::shouldShed() noexcept { return session_ && session_->tcp().shouldShed(); }
Address TlsStream::localAddress() const noexcept { return session_ ? session_->tcp().localAddress() : Address{}; }
Address TlsStream::peerAddress() const noexcept { return session_ ? session_->tcp().peerAddress() : Address{}; }
Result<void> TlsStream::setOptions(const SocketOptions& options) const {
    return session_ ? session_->tcp().setOptions(options) : failure(Error::Closed);
}
std::optional<TlsContext::Identity> TlsStream::peerIdentity() const {
    return session_ ? detail::verifiedPeerOf(session_->ssl()) : std::nullopt;
}
std::string_view TlsStream::serverName() const noexcept {
    return session_ ? session_->serverName() : std::string_view{};
}
ssl_st* TlsStream::native() const noexcept { return session_ ? session_->ssl() : nullptr; }

} // namespace pinwheel
