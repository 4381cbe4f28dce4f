#include "tls/session.hpp"

#include "tls/errors.hpp"
#include "tls/lingering_close.hpp"

#include <openssl/err.h>

#include <algorithm>

namespace pinwheel {

TlsStream::Session::Session(TcpStream stream, const TlsContext& context)
    : tcp_{std::move(stream)}, ssl_{SSL_new(context.native()), SSL_free},
      resumeInput_{[this] { socket().readiness().resumeInput(); }} {
    BIO* bio = ssl_ ? BIO_new(bioMethod()) : nullptr;
    if (bio == nullptr) {
        ERR_clear_error();
        throw std::bad_alloc{};
    }
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(ssl(), bio, bio);
}

template <std::invocable<std::size_t*> F>
TlsStream::Session::Attempt TlsStream::Session::attempt(F operation) {
    if (!socket().isOpen()) return failure(Error::Closed);
    if (fatalError_) {
        detail::noteReady();
        return failure(fatalError_);
    }
    ERR_clear_error();
    socketError_ = {};
    quota_ = std::exchange(wasCutShort_, false) ? reducedQuota : fullQuota;
    tookInput_ = false;

    std::size_t count = 0;
    int returned = 0;
    {
        const detail::WaitSet::Pause pause; // recording may allocate, and no exception may pass through OpenSSL
        returned = operation(&count);
    }
    return conclude(returned, count);
}

TlsStream::Session::Attempt TlsStream::Session::conclude(int returned, std::size_t count) {
    const int status = returned == 1 ? SSL_ERROR_NONE : SSL_get_error(ssl(), returned);
    const bool wantsSocket = status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE;
    if (wantsSocket && !socketError_) {
        wouldBlock(status == SSL_ERROR_WANT_READ ? detail::input : detail::output);
        return std::nullopt;
    }
    detail::noteReady();
    if (wantsSocket) return failure(socketError_);
    if (status == SSL_ERROR_NONE || status == SSL_ERROR_ZERO_RETURN) return count;
    const bool onlyTheSocketFailed = socketError_ && ERR_peek_error() == 0;
    fatalError_ = onlyTheSocketFailed ? socketError_ : detail::takeTlsError();
    return failure(fatalError_);
}

void TlsStream::Session::wouldBlock(detail::Direction direction) {
    wanted_ = direction;
    detail::SocketReadiness& readiness = socket().readiness();
    wasCutShort_ = direction == detail::input && (quota_ == 0 || readiness.isWorthTrying(detail::input));
    if (wasCutShort_) {
        readiness.postponeInput();
        resumeInput_.arm(now());
    }
    detail::noteWouldBlock(readiness.waiters(direction));
}

TlsStream::Session::Attempt TlsStream::Session::tryHandshake() {
    return attempt([&](std::size_t*) { return SSL_do_handshake(ssl()); });
}

TlsStream::Session::Attempt TlsStream::Session::tryRead(std::span<char> buffer) {
    if (buffer.empty()) return 0;
    const Attempt result =
        attempt([&](std::size_t* count) { return SSL_read_ex(ssl(), buffer.data(), buffer.size(), count); });
    if (result && *result) hasReadData_ = true;
    return result;
}

TlsStream::Session::Attempt TlsStream::Session::tryPeek() {
    char byte = 0;
    return attempt([&](std::size_t* count) { return SSL_peek_ex(ssl(), &byte, 1, count); });
}

TlsStream::Session::Attempt TlsStream::Session::tryWrite(std::string_view bytes) {
    if (writeEnded_ || writes_.failed()) return failure(std::errc::broken_pipe);
    if (bytes.empty()) return 0;
    const Attempt result = attempt([&](std::size_t* count) {
        const int returned = SSL_write_ex(ssl(), bytes.data(), bytes.size(), count);
        writeIsUnfinished_ = returned != 1;
        return returned;
    });
    // Once the peer's closing message has come, OpenSSL gives that as the cause of a failure that has no other.
    if (result && *result == 0) return failure(std::errc::broken_pipe);
    return result;
}

TlsStream::Session::Attempt TlsStream::Session::tryShutdown() {
    return attempt([&](std::size_t*) {
        const int returned = SSL_shutdown(ssl());
        return returned >= 0 ? 1 : returned; // 0 only says that the peer has yet to close
    });
}

bool TlsStream::Session::isReadable() {
    const Attempt peeked = tryPeek();
    return !peeked || peeked->has_value();
}

Result<void> TlsStream::Session::awaitRequest(Deadline deadline) {
    for (;;) {
        PINWHEEL_TRY(detail::StreamAccess::serverOf(tcp_).checkMayIdle(socket()));
        if (isReadable()) return {};
        if (isOverdue(deadline)) return failure(std::errc::timed_out);
        const Result<void> woken =
            wanted_ == detail::output // as in the middle of a key update
                ? socket().readiness().waiters(detail::output).wait(deadline, "TlsStream::awaitRequest")
                : tcp_.awaitRequest(deadline);
        if (!woken) return woken;
    }
}

Result<void> TlsStream::Session::shutdownWrite(Deadline deadline) {
    if (writeEnded_) return {};
    if (!outputIsWhole()) return failure(std::errc::broken_pipe);
    constexpr const char* what = "TlsStream::shutdownWrite";
    const detail::MaybeYieldAfter fairness{what, detail::Cost::SystemCall};
    const auto sent = retryUntilReady(deadline, what, [&] { return tryShutdown(); });
    if (!sent) return failure(sent.error());
    writeEnded_ = true;
    return tcp_.shutdownWrite();
}

bool TlsStream::Session::expectsTickets() const noexcept {
    return SSL_is_server(ssl()) == 0 && SSL_version(ssl()) >= TLS1_3_VERSION && !hasReadData_;
}

void TlsStream::Session::close() noexcept {
    if (!socket().isOpen()) return;
    const bool isUsable = !fatalError_ && SSL_is_init_finished(ssl()) == 1;
    const bool isOrderly = writeEnded_ || (isUsable && outputIsWhole() && std::uncaught_exceptions() == 0);
    const bool peerIsDone = (SSL_get_shutdown(ssl()) & SSL_RECEIVED_SHUTDOWN) != 0;
    const bool lingers = isOrderly && !peerIsDone && socket().readiness().kind() == detail::SocketKind::Tcp;
    const bool dataInTransit = lingers && detail::unacknowledgedBytesOf(tcp_.fd()) != 0;

    if (isOrderly && !writeEnded_) {
        const detail::WaitSet::Pause pause;
        (void)tryShutdown();
    }
    if (lingers) {
        detail::lingeringClose(socket().release(), {.dataInTransit = dataInTransit, .delaysStop = expectsTickets()});
    }
    resumeInput_.cancel();
    tcp_.close();
}

const BIO_METHOD* TlsStream::Session::bioMethod() {
    static const BIO_METHOD* const method = [] {
        BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "pinwheel");
        if (made == nullptr) throw std::bad_alloc{};
        BIO_meth_set_read_ex(made, bioRead);
        BIO_meth_set_write_ex(made, bioWrite);
        BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
        return made;
    }();
    return method;
}

int TlsStream::Session::bioRead(BIO* bio, char* data, std::size_t size, std::size_t* count) noexcept {
    auto& self = *static_cast<Session*>(BIO_get_data(bio));
    return self.reportToBio(bio, self.readWithinQuota({data, size}), count, BIO_FLAGS_READ);
}

int TlsStream::Session::bioWrite(BIO* bio, const char* data, std::size_t size, std::size_t* count) noexcept {
    auto& self = *static_cast<Session*>(BIO_get_data(bio));
    const Attempt written = self.tcp_.tryWrite(std::string_view{data, size});
    // A client may write and close without waiting for session tickets, and must still be read.
    const bool harmless = !written && SSL_get_state(self.ssl()) == TLS_ST_SW_SESSION_TICKET;
    return self.reportToBio(bio, harmless ? size : written, count, BIO_FLAGS_WRITE);
}

TlsStream::Session::Attempt TlsStream::Session::readWithinQuota(std::span<char> buffer) {
    constexpr std::size_t leastCharge = 64; // so that the system calls are few too
    if (quota_ == 0) return std::nullopt;
    const Attempt result = tcp_.tryRead(buffer.first(std::min(buffer.size(), quota_)));
    if (result && *result) {
        tookInput_ = true;
        quota_ -= std::min(std::max(**result, leastCharge), quota_);
    }
    return result;
}

/// To OpenSSL, the socket's errors look like "would block" too. It then stays usable, so that what a peer sent before
/// it went can still be read.
int TlsStream::Session::reportToBio(BIO* bio, const Attempt& result, std::size_t* count, int direction) noexcept {
    BIO_clear_retry_flags(bio);
    *count = result ? result->value_or(0) : 0;
    if (*count != 0) return 1;
    if (!result) socketError_ = result.error();
    if (result && result->has_value()) socketError_ = Error::EndOfStream;
    BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return 0;
}

} // namespace pinwheel
