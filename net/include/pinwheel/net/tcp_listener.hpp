#pragma once

#include <pinwheel/net/tcp_stream.hpp>

#include <optional>

namespace pinwheel {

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
/// Unless a call says otherwise it never waits. Its reactor's thread only.
class TcpListener {
public:
    /// A closed listener.
    TcpListener() = default;
    TcpListener(TcpListener&&) noexcept = default;
    /// Closes this listener first.
    TcpListener& operator=(TcpListener&& other) noexcept;

    /// Port 0 takes any free port. A Unix path is removed on closing; one that a dead process left is taken over.
    [[nodiscard]] static Result<TcpListener> listen(const Address& address, const ListenOptions& options = {});

    /// At the descriptor limit this fails and the connection stays queued: pause, then call it again. Waits.
    [[nodiscard]] Result<TcpStream> accept(Deadline deadline = {});
    /// Gives nothing for "would block".
    [[nodiscard]] Result<std::optional<TcpStream>> tryAccept();

    /// Ends the waits of other fibers with `Error::Closed`.
    void close() noexcept { *this = {}; }

    /// Whether an accept would not wait.
    [[nodiscard]] bool isReadable() const { return socket_.readiness().isReadable(); }

    [[nodiscard]] Address localAddress() const noexcept { return socket_.localAddress(); }

    /// For socket options that have no call here. -1 once closed.
    [[nodiscard]] int fd() const noexcept { return socket_.fd(); }

private:
    friend detail::StreamAccess;

    detail::Socket socket_;
    /// Goes before the socket does. Once that is closed, a successor may take the path and get the same inode.
    std::shared_ptr<void> socketFile_;
    detail::SocketKind connectionKind_ = detail::SocketKind::Tcp;
};

} // namespace pinwheel
