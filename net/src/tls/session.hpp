#pragma once

#include "socket/stream_access.hpp"
#include "tls/owned.hpp"
#include "tls/socket_bio.hpp"

#include <pinwheel/net/tls_stream.hpp>

#include <openssl/ssl.h>

namespace pinwheel {

/// OpenSSL and waiting fibers refer to a connection's state while its TlsStream may move. So the state is here: one
/// `SSL` and its socket. This turns OpenSSL's calls into `try...` calls, and those into calls that wait.
class TlsStream::Session : detail::NonCopyable {
public:
    /// A count of bytes, or nothing for "would block".
    using Attempt = Result<std::optional<std::size_t>>;

    Session(TcpStream stream, const TlsContext& context);
    ~Session() { close(); }

    [[nodiscard]] Attempt tryHandshake();
    [[nodiscard]] Attempt tryRead(std::span<char> buffer);
    /// Gives 1 if there is data, and 0 at the end of the stream.
    [[nodiscard]] Attempt tryPeek();
    [[nodiscard]] Attempt tryWrite(std::string_view bytes);
    /// Sends the closing message.
    [[nodiscard]] Attempt tryShutdown();

    /// Turns one of the calls above into its waiting form. Waits, but does not yield for fairness.
    template <std::invocable F>
    [[nodiscard]] Result<std::size_t> retryUntilReady(Deadline deadline, const char* what, F tryCall) {
        return socket().retryUntilReady(wanted_, deadline, what, [&]() -> Attempt {
            const Attempt result = tryCall();
            if (result && !*result && isOverdue(deadline)) return failure(std::errc::timed_out);
            return result;
        });
    }

    /// As `TcpStream::awaitRequest`. Waits.
    [[nodiscard]] Result<void> awaitRequest(Deadline deadline);
    /// Sends the closing message, and half-closes the socket. Waits.
    [[nodiscard]] Result<void> shutdownWrite(Deadline deadline);
    void close() noexcept;

    /// Input on the socket need not hold data, and OpenSSL may hold data that has left the socket. So this peeks.
    [[nodiscard]] bool isReadable();
    /// As `StreamAccess::isAtRest`.
    [[nodiscard]] bool isAtRest() const noexcept { return !SSL_want_write(ssl()) && !bio_.hasPostponedInput(); }
    /// After `isReadable` has said no.
    [[nodiscard]] bool holdsPartOfRecord() const noexcept;
    [[nodiscard]] SSL* ssl() const noexcept { return ssl_.get(); }
    [[nodiscard]] TcpStream& tcp() noexcept { return tcp_; }
    [[nodiscard]] detail::WholeWrites& writes() noexcept { return writes_; }
    [[nodiscard]] std::string_view serverName() const noexcept { return serverName_; }
    void setServerName(std::string name) noexcept { serverName_ = std::move(name); }

private:
    /// Calls `operation(count)`, which gives OpenSSL's 1 for success, or else what `SSL_get_error` needs.
    template <std::invocable<std::size_t*> F>
    [[nodiscard]] Attempt attempt(F operation);
    /// Turns what OpenSSL returned into an Attempt, and notes it for a tick.
    [[nodiscard]] Attempt interpret(int returned, std::size_t count);
    void recordWouldBlock(detail::Direction direction);

    /// For a call that would block. Input that brings no data ends each wait in time, and so would hide the deadline.
    [[nodiscard]] bool isOverdue(Deadline deadline) const noexcept {
        return bio_.tookInput() && detail::hasPassed(deadline);
    }
    /// Whether the peer has had, or will have, all that was given to a write.
    [[nodiscard]] bool outputIsWhole() const noexcept { return !writes_.failed() && !writeIsUnfinished_; }
    /// Whether this is a TLS 1.3 client to which session tickets may still be on their way.
    [[nodiscard]] bool expectsTickets() const noexcept;
    [[nodiscard]] detail::Socket& socket() noexcept { return detail::StreamAccess::socketOf(tcp_); }

    TcpStream tcp_;
    const detail::OpenSslPtr<SSL> ssl_;
    detail::SocketBio bio_;
    detail::WholeWrites writes_;
    std::string serverName_;
    std::error_code fatalError_;               ///< Once this is set, OpenSSL must not be called again.
    detail::Direction wanted_ = detail::input; ///< What the latest call that would block waits for.
    bool writeIsUnfinished_ = false;           ///< OpenSSL holds part of a record, and needs the same bytes again.
    bool writeEnded_ = false;                  ///< The closing message has been sent.
    bool hasReadData_ = false;
};

} // namespace pinwheel
