#pragma once

#include <pinwheel/net/tcp_stream.hpp>
#include <pinwheel/net/tls_context.hpp>

#include <memory>
#include <optional>
#include <string_view>

struct ssl_st;

namespace pinwheel {

/// TLS over a TcpStream, as a Stream.
///
/// A write that would block or times out has already encrypted some bytes, so the next must begin with the same ones.
/// A connection that ends without TLS's closing message gives `Error::EndOfStream`, not 0, since it may have been cut
/// short. Calls that take a deadline wait; the others never do. Its reactor's thread only.
///
///     TcpStream tcp = PINWHEEL_TRY(TcpStream::connect("localhost:8443", 2s));
///     TlsStream stream = PINWHEEL_TRY(TlsStream::connect(std::move(tcp), context, "localhost", 2s));
///     PINWHEEL_TRY(stream.writeAll("ping"));
class TlsStream {
public:
    /// A closed stream.
    TlsStream();
    /// Leaves the other stream closed.
    TlsStream(TlsStream&&) noexcept;
    /// Closes this stream first.
    TlsStream& operator=(TlsStream&&) noexcept;
    ~TlsStream();

    /// The server's side of the handshake. If it fails, the connection is closed.
    [[nodiscard]] static Result<TlsStream> accept(TcpStream stream, const TlsContext& context, Deadline deadline = {});
    /// The client's side. The server's certificate must be for `hostName`: a name, with or without its last dot, or an
    /// IP address, with or without brackets.
    [[nodiscard]] static Result<TlsStream> connect(TcpStream stream, const TlsContext& context,
                                                   const std::string& hostName, Deadline deadline = {});

    /// Reads at least one byte; 0 is the peer's closing message, or an empty buffer.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {});
    /// As `read`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryRead(std::span<char> buffer);
    /// Writes at least one byte of what there is, and gives the count. May yield after the write.
    [[nodiscard]] Result<std::size_t> write(std::string_view bytes, Deadline deadline = {});
    /// As `write`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryWrite(std::string_view bytes);
    /// Writes everything. After a failure or a cancellation, later writes give `std::errc::broken_pipe`.
    [[nodiscard]] Result<void> writeAll(std::string_view bytes, Deadline deadline = {});
    /// As `TcpStream::awaitRequest`. TLS's own messages, such as session tickets, do not end the wait.
    [[nodiscard]] Result<void> awaitRequest(Deadline deadline = {});
    /// Sends the closing message. Reading goes on. Gives `std::errc::broken_pipe` while a write is unfinished.
    Result<void> shutdownWrite(Deadline deadline = {});
    /// Sends the closing message if that needs no wait, unless a write has failed or an exception is in flight. The
    /// socket may stay open in the background for up to 10 s, until the peer has all that was written.
    void close() noexcept;

    /// Whether a read would not wait. To find out, it decrypts what has arrived.
    [[nodiscard]] bool isReadable() const;
    /// Whether this is a server's connection, and that server drains.
    [[nodiscard]] bool draining() const noexcept;
    /// As `TcpStream::shouldShed`.
    [[nodiscard]] bool shouldShed() noexcept;
    /// This end's address. No address once closed.
    [[nodiscard]] Address localAddress() const noexcept;
    /// The other end's address. It is known until this stream is closed, even if the peer has reset the connection.
    [[nodiscard]] Address peerAddress() const noexcept;
    /// Whom the peer's certificate is for, in a resumed session too. Nothing unless the peer has presented one and it
    /// was verified. Each call reads the certificate again. Never waits.
    [[nodiscard]] std::optional<TlsContext::Identity> peerIdentity() const;
    /// The name that the client asked for (SNI), in lower case and without a last dot. Empty if it sent none. A client
    /// may ask for any name, so this proves nothing. The text lasts as long as this stream. Never waits.
    [[nodiscard]] std::string_view serverName() const noexcept;
    /// Applies the options that are set to the socket, and stops at the first that the kernel refuses.
    [[nodiscard]] Result<void> setOptions(const SocketOptions& options) const;
    /// OpenSSL's `SSL`, to ask about the session. Null if there is none.
    [[nodiscard]] ssl_st* native() const noexcept;

private:
    friend detail::StreamAccess;

    class Session;
    [[nodiscard]] static Result<void> handshake(Session& session, Deadline deadline);
    [[nodiscard]] static TlsStream fromSession(std::unique_ptr<Session> session);

    std::unique_ptr<Session> session_;
};

} // namespace pinwheel
