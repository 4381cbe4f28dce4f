#pragma once

#include <pinwheel/net/buffered_stream.hpp>
#include <pinwheel/net/tcp_listener.hpp>

#include <optional>
#include <string>

namespace pinwheel {
class TlsContext;
class TlsStream;
} // namespace pinwheel

namespace pinwheel::detail {

/// A connection that is registered with no reactor, and so can go to any shard.
struct DetachedConnection {
    Descriptor fd;
    SocketKind kind = SocketKind::Tcp;
    std::string unread = {}; ///< What the next stream reads before it reads the socket.
};

/// Closes `socket` for this reactor. The next stream reads `unread` first.
[[nodiscard]] DetachedConnection detach(Socket& socket, std::string_view unread = {});

/// Servers and TLS need parts of streams and listeners that users must not see. This is the one friend that reaches
/// them.
struct StreamAccess {
    /// Registers the connection with this thread's reactor.
    [[nodiscard]] static Result<TcpStream> open(DetachedConnection connection);

    [[nodiscard]] static ServerLink& serverOf(TcpStream& stream) noexcept { return stream.server_; }
    [[nodiscard]] static Socket& socketOf(TcpStream& stream) noexcept { return stream.socket_; }
    [[nodiscard]] static Socket& socketOf(TcpListener& listener) noexcept { return listener.socket_; }
    [[nodiscard]] static bool isAdopted(const TcpListener& listener) noexcept { return listener.isAdopted_; }
    template <Stream S>
    static void releaseEmptyBuffers(BufferedStream<S>& stream) noexcept {
        stream.releaseEmptyBuffers();
    }
    /// While this is set, the kernel may hold a write back. A plain write or a shutdown must follow.
    static void setMoreFollows(TcpStream& stream, bool follows) noexcept { stream.moreFollows_ = follows; }
    /// As `BufferedStream::fill`, but gives nothing for "would block", and does not flush. Never waits.
    template <Stream S>
    [[nodiscard]] static Result<std::optional<std::size_t>> tryFill(BufferedStream<S>& stream) {
        const auto count = stream.stream_.tryRead(stream.input_.room(stream.leastRead));
        if (count && *count) stream.input_.commit(**count);
        return count;
    }
    /// Adds to the stream's buffered input.
    template <Stream S>
    static void putBack(BufferedStream<S>& stream, std::string_view bytes) {
        stream.input_.append(bytes);
    }

    /// `TlsStream::accept`, which may also offer HTTP/2 by ALPN. Waits.
    [[nodiscard]] static Result<TlsStream> acceptTls(TcpStream stream, const TlsContext& context, Deadline deadline,
                                                     bool offersHttp2);
    [[nodiscard]] static bool hasAgreedOnHttp2(const TlsStream& stream) noexcept;
    /// The stream must have been through a handshake.
    [[nodiscard]] static TcpStream& tcpOf(const TlsStream& stream) noexcept;
    /// Whether the next read would give the end or an error. Nothing while there is no input to tell. Never waits.
    [[nodiscard]] static std::optional<bool> peekEnd(TlsStream& stream);
    /// Whether nothing is left for the stream to do until epoll reports input.
    [[nodiscard]] static bool isAtRest(TlsStream& stream) noexcept;
    /// For a stream that is not readable: whether some input has come, but too little to decrypt.
    [[nodiscard]] static bool holdsPartOfRecord(const TlsStream& stream) noexcept;

    /// As the listener's own calls, but the connection is not registered.
    [[nodiscard]] static Result<std::optional<DetachedConnection>> tryAccept(TcpListener& listener);
    /// Waits.
    [[nodiscard]] static Result<DetachedConnection> accept(TcpListener& listener, Deadline deadline);
};

} // namespace pinwheel::detail
