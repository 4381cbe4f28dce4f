#pragma once

#include <pinwheel/net/detail/server/server_link.hpp>
#include <pinwheel/net/detail/socket/byte_queue.hpp>
#include <pinwheel/net/detail/socket/socket.hpp>
#include <pinwheel/net/socket_options.hpp>
#include <pinwheel/net/stream.hpp>

#include <any>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pinwheel {
namespace detail {
struct StreamAccess;
} // namespace detail

/// A connected byte stream: TCP, or a Unix socket.
///
/// One reader and one writer may use it at the same time. Writing never raises SIGPIPE, and `TCP_NODELAY` is on. A
/// `try...` call gives nothing for "would block". Unless a call says otherwise it never waits. Its reactor's thread
/// only.
///
///     TcpStream stream = PINWHEEL_TRY(TcpStream::connect("localhost:7000", 2s));
///     PINWHEEL_TRY(stream.writeAll("ping"));
///     std::array<char, 64> reply;
///     const std::size_t count = PINWHEEL_TRY(stream.read(reply, 2s));
class TcpStream {
public:
    /// A closed stream.
    TcpStream() = default;

    /// Connects to a TCP or Unix address. While a Unix listener's backlog is full, it keeps trying. Waits.
    [[nodiscard]] static Result<TcpStream> connect(const Address& address, Deadline deadline = {});
    /// Tries each address that `resolve` gives, in turn, and gives the last one's error. The tries share the time until
    /// the deadline, or until that of a `withTimeout` around the call. Waits.
    [[nodiscard]] static Result<TcpStream> connect(std::string_view hostAndPort, Deadline deadline = {});

    /// Reads at least one byte; 0 is the end of the stream, or an empty buffer. Waits.
    [[nodiscard]] Result<std::size_t> read(std::span<char> buffer, Deadline deadline = {});
    /// As `read`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryRead(std::span<char> buffer);

    ///@{
    /// Writes at least one byte of what there is, and gives the count. Several pieces go in one system call. Waits, and
    /// may yield after the write.
    [[nodiscard]] Result<std::size_t> write(std::string_view bytes, Deadline deadline = {});
    [[nodiscard]] Result<std::size_t> write(std::span<const std::string_view> pieces, Deadline deadline = {});
    ///@}

    ///@{
    /// As `write`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<std::size_t>> tryWrite(std::string_view bytes);
    [[nodiscard]] Result<std::optional<std::size_t>> tryWrite(std::span<const std::string_view> pieces);
    ///@}

    ///@{
    /// Writes everything. After a failure or a cancellation nobody knows how much the peer has, so later writes give
    /// `std::errc::broken_pipe`. Gives `std::errc::operation_in_progress` while another fiber is in `writeAll`. Waits.
    [[nodiscard]] Result<void> writeAll(std::string_view bytes, Deadline deadline = {});
    [[nodiscard]] Result<void> writeAll(std::span<const std::string_view> pieces, Deadline deadline = {});
    ///@}

    /// Returns once a read would not wait. Until then the connection counts as idle: if its server drains, this gives
    /// `Error::Stopped`, even if input has come. To serve a request that has begun to arrive, ask `isReadable` after
    /// that error. `ServerOptions::drainGrace` puts the error off for one more request. Waits.
    ///
    ///     while (stream.awaitRequest()) serveOneRequest(stream);
    [[nodiscard]] Result<void> awaitRequest(Deadline deadline = {}) { return server_.awaitRequest(socket_, deadline); }

    /// Whether this is a server's connection, and that server drains.
    [[nodiscard]] bool draining() const noexcept { return server_.draining(); }

    /// Closes this stream, and has its server start the handler afresh on `shard` with the same connection. The new
    /// stream reads `unread` first. Gives `Error::Stopped` once the server drains, and `operation_not_supported` if
    /// there is no server; the stream is then as it was. Throws `std::out_of_range`. Waits.
    [[nodiscard]] Result<void> moveTo(unsigned shard, std::string_view unread = {}) {
        return server_.moveTo(socket_, shard, unread);
    }

    /// Under `Balancing::Adaptive`, a shard that this connection should `moveTo`, since its own is busy and that one
    /// has room. Nearly always nothing. Ask after each request, and follow the answer: the server counts on it.
    ///
    ///     const std::optional<unsigned> shard = stream.suggestedShard();
    ///     if (shard && stream.moveTo(*shard)) return;
    [[nodiscard]] std::optional<unsigned> suggestedShard() noexcept {
        return socket_.isOpen() ? server_.suggestedShard() : std::nullopt;
    }

    /// A value of your own, which `moveTo` takes along to the new stream. It starts out empty. It changes threads, so
    /// it must hold nothing that belongs to a shard.
    [[nodiscard]] std::any& carriedState() { return server_.carriedState(); }

    /// With `ServerOptions::shedding`, whether the shard is overloaded, and the request that was just read has waited
    /// too long to be worth serving. Ask once for each request, and on "yes" give your protocol's cheapest refusal.
    /// Each "yes" counts in `ShardUtilization::requestsShed`.
    [[nodiscard]] bool shouldShed() noexcept;

    /// Tells the peer that nothing more will come. Reading goes on. The deadline is for the Stream concept.
    Result<void> shutdownWrite(Deadline deadline = {});

    /// Ends the waits of other fibers with `Error::Closed`.
    void close() noexcept;

    /// Whether a read would not wait.
    [[nodiscard]] bool isReadable() const { return socket_.readiness().isReadable(); }
    /// Whether a write is worth trying. This is a hint: `tryWrite` may still say "would block".
    [[nodiscard]] bool isWritable() const { return socket_.readiness().isWritable(); }

    /// What the kernel has taken and not yet sent.
    [[nodiscard]] std::size_t unsentBytes() const noexcept { return detail::unsentBytesOf(fd()); }
    /// This end's address. No address once closed.
    [[nodiscard]] Address localAddress() const noexcept { return socket_.localAddress(); }
    /// The other end's address. It is known until this stream is closed, even if the peer has reset the connection.
    [[nodiscard]] Address peerAddress() const noexcept { return socket_.peerAddress(); }

    /// Applies the options that are set, and stops at the first that the kernel refuses.
    [[nodiscard]] Result<void> setOptions(const SocketOptions& options) const {
        return detail::applyOptions(fd(), options);
    }
    /// For socket options that have no call here. -1 once closed.
    [[nodiscard]] int fd() const noexcept { return socket_.fd(); }

private:
    friend detail::StreamAccess;

    detail::Socket socket_;
    detail::ServerLink server_;
    detail::WholeWrites writes_;
    bool moreFollows_ = false; ///< As `StreamAccess::setMoreFollows` says.
};

} // namespace pinwheel
