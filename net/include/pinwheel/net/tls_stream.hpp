#pragma once

#include <pinwheel/net/tcp_stream.hpp>
#include <pinwheel/net/tls_context.hpp>

#include <memory>

struct ssl_st;

namespace pinwheel {

/// TLS over a TcpStream, as a Stream.
///
/// A write that would block or times out has already encrypted some bytes, so the next must begin with the same ones.
/// A connection that ends without TLS's closing message gives `Error::EndOfStream`, not 0, since it may have been cut
/// short. Calls that take a deadline wait; the others never do. Its reactor's thread only.
class TlsStream {
public:
    /// A closed stream.
    TlsStream();
    TlsStream(TlsStream&&) noexcept;
    /// Closes this stream first.
    TlsStream& operator=(TlsStream&&) noexcept;
    ~TlsStream();

    /// The server's side of the handshake.
    [[nodiscard]] static Result<TlsStream> accept(TcpStream stream, const TlsContext& context, Deadline deadline = {});
    /// The client's side. The server's certificate must be for `hostName`: a name, with or without its last dot, or an
    /// IP address, with or without brackets.
    [[nodiscard]] static Result<TlsStream> connect(TcpStream stream, const TlsContext& context,
                                                   const std::string& hostName, Deadline deadline = {});

    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {});
    [[nodiscard]] Result<std::optional<std::size_t>> tryRead(std::span<char> buffer);
    [[nodiscard]] Result<std::size_t> write(std::string_view bytes, Deadline deadline = {});
    [[nodiscard]] Result<std::optional<std::size_t>> tryWrite(std::string_view bytes);
    [[nodiscard]] Result<void> writeAll(std::string_view bytes, Deadline deadline = {});
    [[nodiscard]] Result<void> awaitRequest(Deadline deadline = {});
    /// Sends the closing message. Reading goes on. Gives `std::errc::broken_pipe` while a write is unfinished.
    Result<void> shutdownWrite(Deadline deadline = {});
    /// Sends the closing message if that needs no wait, unless a write has failed or an exception is in flight. The
    /// socket may stay open in the background for up to 10 s, until the peer has all that was written.
    void close() noexcept;

    [[nodiscard]] bool isReadable() const;
    [[nodiscard]] bool draining() const noexcept;
    [[nodiscard]] Address localAddress() const noexcept;
    [[nodiscard]] Address peerAddress() const noexcept;
    [[nodiscard]] Result<void> setOptions(const SocketOptions& options) const;
    /// OpenSSL's `SSL`, to ask about the session. Null if there is none.
    [[nodiscard]] ssl_st* native() const noexcept;

private:
    class Session;
    [[nodiscard]] static Result<TlsStream> handshake(std::unique_ptr<Session> session, Deadline deadline);

    std::unique_ptr<Session> session_;
};

} // namespace pinwheel
