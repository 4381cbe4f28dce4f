#pragma once

#include <pinwheel/net/tcp_listener.hpp>

#include <functional>
#include <memory>
#include <string>

namespace pinwheel::detail {

/// A connection that is registered with no reactor, and so can go to any shard.
struct DetachedConnection {
    Descriptor fd;
    SocketKind kind = SocketKind::Tcp;
    std::string unread = {};
};

/// What the connections of one shard know of their server. They may outlive it.
class ServerLink {
public:
    bool draining = false;
    WaitQueue idle; ///< Those in `awaitRequest`.
    /// Gives a connection to a shard. Waits. Not to be called once draining, since the server may have gone.
    std::function<void(unsigned shard, DetachedConnection connection)> handOver;
};

/// The private side of streams and listeners, for the rest of the library.
struct StreamAccess {
    [[nodiscard]] static Result<TcpStream> open(DetachedConnection connection, std::shared_ptr<ServerLink> server = {});

    [[nodiscard]] static Socket& socketOf(TcpStream& stream) noexcept { return stream.socket_; }
    [[nodiscard]] static Socket& socketOf(TcpListener& listener) noexcept { return listener.socket_; }
    [[nodiscard]] static Result<std::optional<DetachedConnection>> tryAccept(TcpListener& listener);
    /// Waits.
    [[nodiscard]] static Result<DetachedConnection> accept(TcpListener& listener, Deadline deadline);
};

} // namespace pinwheel::detail
