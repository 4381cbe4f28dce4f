#pragma once

#include <pinwheel/net/tcp_stream.hpp>

#include <optional>

namespace pinwheel {

/// How a TcpListener or a server listens. A plain value.
struct ListenOptions {
    /// Connections that the kernel holds until they are accepted. It caps this at `net.core.somaxconn`.
    int backlog = 4096;

    /// Lets other sockets of the same user that also set this listen on the same port (`SO_REUSEPORT`).
    bool sharePort = false;
    /// Keeps `[::]` from also taking IPv4 connections.
    bool ipv6Only = false;
    /// TCP connections inherit these.
    SocketOptions socket = {};
};

/// A socket that accepts connections, over TCP or at a Unix path.
///
/// Unless a call says otherwise it never waits. Its reactor's thread only. To serve an address on every shard, use
/// TcpServer.
///
///     TcpListener listener = PINWHEEL_TRY(TcpListener::listen(address));
///     TcpStream client = PINWHEEL_TRY(listener.accept(5s));
class TcpListener {
public:
    /// A closed listener.
    TcpListener() = default;
    /// Leaves the other listener closed.
    TcpListener(TcpListener&&) noexcept = default;
    /// Closes this listener first.
    TcpListener& operator=(TcpListener&& other) noexcept;

    /// Binds to `address`, and listens. Port 0 takes any free port. A Unix path is removed on closing, and a path that
    /// a dead process left is taken over.
    [[nodiscard]] static Result<TcpListener> listen(const Address& address, const ListenOptions& options = {});

    /// Takes the next connection. At the descriptor limit this fails and the connection stays queued: pause, then call
    /// it again. Waits.
    [[nodiscard]] Result<TcpStream> accept(Deadline deadline = {});
    /// As `accept`, but gives nothing for "would block".
    [[nodiscard]] Result<std::optional<TcpStream>> tryAccept();

    /// Ends the waits of other fibers with `Error::Closed`.
    void close() noexcept { *this = {}; }

    /// Whether an accept would not wait.
    [[nodiscard]] bool isReadable() const { return socket_.readiness().isReadable(); }

    /// With the real port, if port 0 was asked for. No address once closed.
    [[nodiscard]] Address localAddress() const noexcept { return socket_.localAddress(); }

    /// For socket options that have no call here. -1 once closed.
    [[nodiscard]] int fd() const noexcept { return socket_.fd(); }

private:
    friend detail::StreamAccess;

    detail::Socket socket_;
    /// Removes the Unix path. Once the socket is closed, a successor may take the path and get the same inode, so this
    /// member must be destroyed before `socket_`.
    std::shared_ptr<void> socketFile_;
    detail::SocketKind connectionKind_ = detail::SocketKind::Tcp;
};

} // namespace pinwheel
