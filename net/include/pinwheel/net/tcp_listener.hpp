#pragma once

#include <pinwheel/net/tcp_stream.hpp>

#include <optional>
#include <vector>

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
    /// If one of the `inheritedListeners` has this very address, takes that, and applies only `socket` to it.
    bool inherit = false;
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

    /// Takes over a socket that listens already, such as one from a parent process, and makes it non-blocking. Closing
    /// it does not disturb other processes that have it, nor remove a Unix path. After an error the descriptor is still
    /// yours; the message names it, and the code equals `bad_file_descriptor`, `not_a_socket` or `invalid_argument`.
    [[nodiscard]] static Result<TcpListener> adopt(int fd);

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
    bool isAdopted_ = false;
    bool queueMayLackNoDelay_ = false; ///< It may have connections from before this process set `TCP_NODELAY`.
};

/// Adopts the listeners that systemd or a parent has passed to this process, in `LISTEN_FDS` and `LISTEN_PID`.
///
/// Each is given out only once, in the order of the descriptors. If one is no listener, this takes none, and gives
/// `TcpListener::adopt`'s error. Never waits; a reactor's thread only.
///
///     std::vector<TcpListener> inherited = PINWHEEL_TRY(inheritedListeners());
///     if (!inherited.empty()) server.emplace(std::move(inherited.front()), routes);
[[nodiscard]] Result<std::vector<TcpListener>> inheritedListeners();

namespace detail {
/// The addresses of the listeners that `inheritedListeners` would give. Any thread.
[[nodiscard]] Result<std::vector<Address>> inheritedAddresses();
} // namespace detail

} // namespace pinwheel
