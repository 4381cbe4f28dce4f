#include "tls/session.hpp"

#include "tls/errors.hpp"
#include "tls/lingering_close.hpp"

#include <openssl/err.h>

#include <exception>
#include <new>

namespace pinwheel {
namespace {

SSL* newSsl(const TlsContext& context) {
    SSL* ssl = SSL_new(context.native());
    if (ssl != nullptr) return ssl;
    ERR_clear_error();
    throw std::bad_alloc{};
}

} // namespace

TlsStream::Session::Session(TcpStream stream, const TlsContext& context)
    : tcp_{std::move(stream)}, ssl_{newSsl(context)}, bio_{tcp_, ssl()} {}

template <std::invocable<std::size_t*> F>
TlsStream::Session::Attempt TlsStream::Session::attempt(F operation) {
    if (!socket().isOpen()) return failure(Error::Closed);
    if (fatalError_) {
        detail::noteReady();
        return failure(fatalError_);
    }
    if (ERR_peek_error() != 0) ERR_clear_error(); // clearing goes through all the slots, even of an empty queue
    bio_.beginCall();

    std::size_t count = 0;
    int returned = 0;
    {
        const detail::WaitSet::Pause pause; // recording may allocate, and no exception may pass through OpenSSL
        returned = operation(&count);
    }
    return interpret(returned, count);
}

TlsStream::Session::Attempt TlsStream::Session::interpret(int returned, std::size_t count) {
    const int status = returned == 1 ? SSL_ERROR_NONE : SSL_get_error(ssl(), returned);
    const bool wantsSocket = status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE;
    const std::error_code socketError = bio_.error();
    if (wantsSocket && !socketError) {
        recordWouldBlock(status == SSL_ERROR_WANT_READ ? detail::input : detail::output);
        return std::nullopt;
    }
    detail::noteReady();
    if (wantsSocket) return failure(socketError);
    if (status == SSL_ERROR_NONE || status == SSL_ERROR_ZERO_RETURN) return count;
    const bool onlyTheSocketFailed = socketError && ERR_peek_error() == 0;
    fatalError_ = onlyTheSocketFailed ? socketError : detail::takeTlsError();
    return failure(fatalError_);
}

void TlsStream::Session::recordWouldBlock(detail::Direction direction) {
    wanted_ = direction;
    if (direction == detail::input) bio_.postponeRemainingInput();
    detail::noteWouldBlock(socket().readiness().waiters(direction));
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
    if (peeked) return peeked->has_value();
    detail::noteReady(); // a read would give the error at once
    return true;
}

Result<void> TlsStream::Session::awaitRequest(Deadline deadline) {
    const detail::ServerLink& server = detail::StreamAccess::serverOf(tcp_);
    for (;;) {
        PINWHEEL_TRY(server.checkMayIdle(socket()));
        if (isReadable()) break;
        if (isOverdue(deadline)) return failure(std::errc::timed_out);
        // In the middle of a key update, it is the output that is wanted.
        PINWHEEL_TRY(server.waitWhileIdle(socket(), wanted_, deadline, "TlsStream::awaitRequest"));
    }
    server.noteRequest();
    return {};
}

bool TlsStream::Session::holdsPartOfRecord() const noexcept {
    const bool hasOnlyItsHeader = std::string_view{SSL_rstate_string(ssl())} == "RB";
    return SSL_has_pending(ssl()) == 1 || hasOnlyItsHeader;
}

Result<void> TlsStream::Session::shutdownWrite(Deadline deadline) {
    if (writeEnded_) return {};
    if (!outputIsWhole()) return failure(std::errc::broken_pipe);
    constexpr const char* what = "TlsStream::shutdownWrite";
    const detail::MaybeYieldAfter fairness{what, detail::Cost::SystemCall};
    PINWHEEL_TRY(retryUntilReady(deadline, what, [&] { return tryShutdown(); }));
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
        (void)tryShutdown(); // the socket closes whether or not the message goes out
    }
    if (lingers) {
        detail::lingeringClose(socket().release(), {.dataInTransit = dataInTransit, .delaysStop = expectsTickets()});
    }
    bio_.cancelPostponement();
    tcp_.close();
}

} // namespace pinwheel
