#include <pinwheel/net/tls_stream.hpp>

#include "../stream_access.hpp"
#include "errors.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace pinwheel {

/// OpenSSL reaches the socket only through its `try...` calls, so no fiber ever waits inside OpenSSL, and a reader and
/// a writer can take turns with one `SSL`.
class TlsStream::Session : detail::Pinned {
public:
    using Attempt = Result<std::optional<std::size_t>>;

    Session(TcpStream stream, const TlsContext& context)
        : tcp{std::move(stream)}, ssl{SSL_new(context.native()), SSL_free} {
        BIO* bio = ssl ? BIO_new(bioMethod()) : nullptr;
        if (bio == nullptr) throw std::bad_alloc{};
        BIO_set_data(bio, this);
        BIO_set_init(bio, 1);
        SSL_set_bio(ssl.get(), bio, bio);
    }
    ~Session() { close(); }

    /// Calls `operation(ssl, count)`, which gives OpenSSL's 1 for success, or else tells `SSL_get_error` why not.
    template <std::invocable<SSL*, std::size_t*> F>
    [[nodiscard]] Attempt attempt(F operation) {
        if (detail::StreamAccess::socketOf(tcp).state() == nullptr) return failure(Error::Closed);
        if (fatal_) return detail::noteReady(), failure(fatal_);
        ERR_clear_error();
        socketError_ = {};
        std::size_t count = 0;
        const int returned = operation(ssl.get(), &count);
        const int status = returned == 1 ? SSL_ERROR_NONE : SSL_get_error(ssl.get(), returned);
        if (socketError_) return failure(socketError_);
        if (status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE) {
            wanted_ = status == SSL_ERROR_WANT_READ ? detail::input : detail::output;
            return std::nullopt;
        }
        detail::noteReady();
        if (status == SSL_ERROR_NONE || status == SSL_ERROR_ZERO_RETURN) return count;
        fatal_ = detail::takeTlsError();
        return failure(fatal_);
    }

    template <std::invocable F>
    [[nodiscard]] Result<std::size_t> persist(Deadline deadline, const char* what, F tryCall) {
        return detail::StreamAccess::socketOf(tcp).persist(wanted_, deadline, what, tryCall);
    }

    [[nodiscard]] bool wantsOutput() const noexcept { return wanted_ == detail::output; }

    [[nodiscard]] Attempt tryShutdown() {
        return attempt([](SSL* session, std::size_t*) {
            const int returned = SSL_shutdown(session);
            return returned >= 0 ? 1 : returned; // 0 only says that the peer has yet to close
        });
    }

    void close() noexcept {
        if (SSL_is_init_finished(ssl.get()) == 1 && !writeEnded && !writes.failed() &&
            std::uncaught_exceptions() == 0) {
            const detail::Watch::Pause pause;
            (void)tryShutdown();
        }
        tcp.close();
    }

    TcpStream tcp;
    const std::unique_ptr<SSL, decltype(&SSL_free)> ssl;
    detail::WholeWrites writes;
    bool writeEnded = false;

private:
    /// To OpenSSL, the socket's errors look like "would block" too. It then stays usable, so that what a peer sent
    /// before it went can still be read.
    int conclude(BIO* bio, const Attempt& result, std::size_t* count, int direction) noexcept {
        BIO_clear_retry_flags(bio);
        *count = result ? result->value_or(0) : 0;
        if (*count != 0) return 1;
        if (!result || *result) socketError_ = result ? Error::EndOfStream : result.error();
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
        return 0;
    }

    static const BIO_METHOD* bioMethod() {
        static const BIO_METHOD* const method = [] {
            BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "pinwheel");
            if (made == nullptr) throw std::bad_alloc{};
            BIO_meth_set_read_ex(made, [](BIO* bio, char* data, std::size_t size, std::size_t* count) {
                auto& self = *static_cast<Session*>(BIO_get_data(bio));
                return self.conclude(bio, self.tcp.tryRead({data, size}), count, BIO_FLAGS_READ);
            });
            BIO_meth_set_write_ex(made, [](BIO* bio, const char* data, std::size_t size, std::size_t* count) {
                auto& self = *static_cast<Session*>(BIO_get_data(bio));
                const Attempt written = self.tcp.tryWrite(std::string_view{data, size});
                // A client may write and close without waiting for session tickets, and must still be read.
                const bool harmless = !written && SSL_get_state(self.ssl.get()) == TLS_ST_SW_SESSION_TICKET;
                return self.conclude(bio, harmless ? size : written, count, BIO_FLAGS_WRITE);
            });
            BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
            return made;
        }();
        return method;
    }

    detail::Direction wanted_ = detail::input; ///< By the last attempt that would block.
    std::error_code socketError_;
    std::error_code fatal_;
};

TlsStream::TlsStream() = default;
TlsStream::TlsStream(TlsStream&&) noexcept = default;
TlsStream& TlsStream::operator=(TlsStream&&) noexcept = default;
TlsStream::~TlsStream() = default;

Result<TlsStream> TlsStream::shakeHands(std::unique_ptr<Session> session, Deadline deadline) {
    SSL* ssl = session->ssl.get();
    const auto shaken = session->persist(deadline, "TLS handshake", [&] {
        return session->attempt([&](SSL*, std::size_t*) { return SSL_do_handshake(ssl); });
    });
    if (!shaken) {
        const long verdict = SSL_get_verify_mode(ssl) != SSL_VERIFY_NONE ? SSL_get_verify_result(ssl) : X509_V_OK;
        return failure(verdict != X509_V_OK ? detail::certificateError(verdict) : shaken.error());
    }
    if (SSL_is_init_finished(ssl) != 1) return failure(Error::EndOfStream);
    TlsStream stream;
    stream.session_ = std::move(session);
    return stream;
}

Result<TlsStream> TlsStream::accept(TcpStream stream, const TlsContext& context, Deadline deadline) {
    auto session = std::make_unique<Session>(std::move(stream), context);
    SSL_set_accept_state(session->ssl.get());
    return shakeHands(std::move(session), deadline);
}

Result<TlsStream> TlsStream::connect(TcpStream stream, const TlsContext& context, const std::string& hostName,
                                     Deadline deadline) {
    auto session = std::make_unique<Session>(std::move(stream), context);
    // To OpenSSL, an empty name means "check none", and a leading dot "any name below this".
    if (hostName.empty() || hostName.starts_with('.') || hostName.contains('\0'))
        return failure(std::errc::invalid_argument);
    SSL* ssl = session->ssl.get();
    SSL_set_connect_state(ssl);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    const bool isAddress = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), hostName.c_str()) == 1;
    if (!isAddress &&
        (SSL_set1_host(ssl, hostName.c_str()) != 1 || SSL_set_tlsext_host_name(ssl, hostName.c_str()) != 1)) {
        return failure(detail::takeTlsError());
    }
    return shakeHands(std::move(session), deadline);
}

Result<std::optional<std::size_t>> TlsStream::tryRead(std::span<char> buffer) {
    if (!session_) return failure(Error::Closed);
    if (buffer.empty()) return 0;
    return session_->attempt(
        [&](SSL* ssl, std::size_t* count) { return SSL_read_ex(ssl, buffer.data(), buffer.size(), count); });
}

Result<std::optional<std::size_t>> TlsStream::tryWrite(std::string_view bytes) {
    if (!session_) return failure(Error::Closed);
    if (session_->writeEnded || session_->writes.failed()) return failure(std::errc::broken_pipe);
    if (bytes.empty()) return 0;
    return session_->attempt(
        [&](SSL* ssl, std::size_t* count) { return SSL_write_ex(ssl, bytes.data(), bytes.size(), count); });
}

Result<std::size_t> TlsStream::read(std::span<char> buffer, Deadline deadline) {
    if (!session_) return failure(Error::Closed);
    return session_->persist(deadline, "TlsStream::read", [&] { return tryRead(buffer); });
}

Result<std::size_t> TlsStream::write(std::string_view bytes, Deadline deadline) {
    if (!session_) return failure(Error::Closed);
    return session_->persist(deadline, "TlsStream::write", [&] { return tryWrite(bytes); });
}

Result<void> TlsStream::writeAll(std::string_view bytes, Deadline deadline) {
    return session_ ? session_->writes.writeAll(*this, bytes, deadline) : failure(Error::Closed);
}

bool TlsStream::isReadable() const {
    if (!session_) return detail::noteReady(), true;
    char byte = 0;
    const auto peeked =
        session_->attempt([&](SSL* ssl, std::size_t* count) { return SSL_peek_ex(ssl, &byte, 1, count); });
    return !peeked || peeked->has_value();
}

Result<void> TlsStream::awaitRequest(Deadline deadline) {
    detail::requireFiber("TlsStream::awaitRequest");
    if (!session_) return failure(Error::Closed);
    while (draining() || !isReadable()) {
        const bool mustWrite = !draining() && session_->wantsOutput(); // as in the middle of a key update
        const Result<void> arrived =
            mustWrite ? detail::StreamAccess::socketOf(session_->tcp).state()->output.waiters.wait(deadline, "TLS")
                      : session_->tcp.awaitRequest(deadline);
        if (!arrived) return arrived;
    }
    return {};
}

Result<void> TlsStream::shutdownWrite(Deadline deadline) {
    if (!session_) return failure(Error::Closed);
    if (session_->writeEnded) return {};
    if (session_->writes.failed()) return failure(std::errc::broken_pipe);
    const auto sent = session_->persist(deadline, "TlsStream::shutdownWrite", [&] { return session_->tryShutdown(); });
    if (!sent) return failure(sent.error());
    session_->writeEnded = true;
    return session_->tcp.shutdownWrite();
}

void TlsStream::close() noexcept {
    if (session_) session_->close(); // it stays, for the fibers that this wakes
}

bool TlsStream::draining() const noexcept { return session_ && session_->tcp.draining(); }
Address TlsStream::localAddress() const noexcept { return session_ ? session_->tcp.localAddress() : Address{}; }
Address TlsStream::peerAddress() const noexcept { return session_ ? session_->tcp.peerAddress() : Address{}; }
Result<void> TlsStream::setOptions(const SocketOptions& options) const {
    return session_ ? session_->tcp.setOptions(options) : failure(Error::Closed);
}
ssl_st* TlsStream::native() const noexcept { return session_ ? session_->ssl.get() : nullptr; }

} // namespace pinwheel
