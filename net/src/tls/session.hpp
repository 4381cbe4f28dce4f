#pragma once

#include "socket/stream_access.hpp"

#include <pinwheel/core/alarm.hpp>
#include <pinwheel/net/tls_stream.hpp>

#include <openssl/ssl.h>

namespace pinwheel {

/// One `SSL` and its socket, in a place that stays put while the TlsStream moves.
///
/// OpenSSL reaches the socket only through its `try...` calls, so no fiber ever waits inside OpenSSL, and a reader and
/// a writer can take turns with one `SSL`.
///
/// OpenSSL goes on reading for as long as records come that hold no data, such as key updates and tickets. So each call
/// has a quota of input. One that uses it up would block, and the socket is ready again at the reactor's next turn.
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
    /// Waits.
    [[nodiscard]] Result<void> shutdownWrite(Deadline deadline);
    void close() noexcept;

    [[nodiscard]] bool isReadable();
    [[nodiscard]] SSL* ssl() const noexcept { return ssl_.get(); }
    [[nodiscard]] const TcpStream& tcp() const noexcept { return tcp_; }
    [[nodiscard]] detail::WholeWrites& writes() noexcept { return writes_; }

private:
    /// Room for the largest record.
    static constexpr std::size_t fullQuota = std::size_t{20} * 1024;
    /// For the call after one that was cut short.
    static constexpr std::size_t reducedQuota = 1024;

    /// Calls `operation(count)`, which gives OpenSSL's 1 for success, or else what `SSL_get_error` needs.
    template <std::invocable<std::size_t*> F>
    [[nodiscard]] Attempt attempt(F operation);
    [[nodiscard]] Attempt conclude(int returned, std::size_t count);
    void wouldBlock(detail::Direction direction);

    /// For a call that would block. Input that brings no data ends each wait in time, and so would hide the deadline.
    [[nodiscard]] bool isOverdue(Deadline deadline) const noexcept { return tookInput_ && now() >= deadline.when(); }
    /// Whether the peer has had, or will have, all that was given to a write.
    [[nodiscard]] bool outputIsWhole() const noexcept { return !writes_.failed() && !writeIsUnfinished_; }
    [[nodiscard]] bool expectsTickets() const noexcept;
    [[nodiscard]] detail::Socket& socket() noexcept { return detail::StreamAccess::socketOf(tcp_); }

    // OpenSSL's way to the socket.
    [[nodiscard]] static const BIO_METHOD* bioMethod();
    [[nodiscard]] static int bioRead(BIO* bio, char* data, std::size_t size, std::size_t* count) noexcept;
    [[nodiscard]] static int bioWrite(BIO* bio, const char* data, std::size_t size, std::size_t* count) noexcept;
    [[nodiscard]] Attempt readWithinQuota(std::span<char> buffer);
    [[nodiscard]] int reportToBio(BIO* bio, const Attempt& result, std::size_t* count, int direction) noexcept;

    TcpStream tcp_;
    const std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
    Alarm resumeInput_;
    detail::WholeWrites writes_;
    std::error_code fatalError_; ///< After one, OpenSSL must not be called again.
    bool writeIsUnfinished_ = false;
    bool writeEnded_ = false;
    bool hasReadData_ = false;

    // Of the latest call into OpenSSL.
    detail::Direction wanted_ = detail::input;
    std::error_code socketError_;
    std::size_t quota_ = fullQuota;
    bool tookInput_ = false;
    bool wasCutShort_ = false; ///< It would block, though there may be more input.
};

} // namespace pinwheel
