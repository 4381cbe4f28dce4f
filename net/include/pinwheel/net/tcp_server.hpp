#pragma once

#include <pinwheel/core/scheduling_group.hpp>
#include <pinwheel/net/tcp_listener.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace pinwheel {
namespace detail {
class Server;
}

/// How a server chooses the shard for a new connection.
enum class Balancing : std::uint8_t {
    /// The shard with the fewest open connections of this server.
    FewestConnections,
    /// Each shard in turn.
    RoundRobin,
    /// Each shard listens with `SO_REUSEPORT`, and the kernel chooses by a hash, whatever the load. Not for Unix
    /// sockets.
    ReusePort,
    /// Of two shards drawn at random, the one that has lately been less busy, steal included.
    LeastBusy,
    /// As `FewestConnections`, and then connections move from a busy shard to one that has room, between requests. An
    /// HttpServer moves them by itself. A TcpServer's handler asks `TcpStream::suggestedShard`.
    Adaptive,
};

/// How a TcpServer listens, shares out connections and stops. A plain value.
struct ServerOptions {
    /// Which shard gets a new connection.
    Balancing balancing = Balancing::FewestConnections;

    /// With this many open, the server stops accepting, and further clients wait in the kernel's backlog. Under
    /// `ReusePort`, shards that accept at the same moment can each pass the limit by one.
    std::size_t maxConnections = SIZE_MAX;

    /// How long the destructor lets connections finish.
    Duration drainTime = std::chrono::seconds{2};

    /// For the server's listening sockets.
    ListenOptions listen = {};

    /// Descriptors that the server holds back, up to 1,024, so that it can serve that many connections while the rest
    /// of the process is at its descriptor limit.
    std::size_t spareDescriptors = 0;

    /// The scheduling group that accepts and serves connections. If empty, that of the fiber that makes the server.
    std::optional<SchedulingGroup> group = {};

    /// In a drain, a connection that was new or active within this time may wait for as long again, to send one more
    /// request. That saves the requests that are on their way as the drain begins.
    Duration drainGrace = {};

    /// Measures how long requests wait, so that a handler can ask `TcpStream::shouldShed`. For an HttpServer, this does
    /// what `HttpOptions::shedding` does.
    bool shedding = false;
};

/// Serves an address on every shard, with a fiber for each connection, so that you write only the handler.
///
/// Make, stop and destroy it on fibers of one shard; all three wait.
///
///     TcpServer server{address, [](TcpStream stream) {
///         const Result<void> sent = stream.writeAll("hello\n", 2s);
///         if (sent) closeGracefully(stream);
///     }};
///     sleepFor(1h);
///     server.stop(10s);
class TcpServer {
public:
    /// Serves one connection. An exception goes to `Config::onUnhandledException`, and closes only that connection.
    using Handler = std::function<void(TcpStream)>;

    /// Copies `handler` to each shard, and starts to accept. Throws `std::system_error` if it cannot listen, and
    /// `std::invalid_argument` for options that cannot work.
    TcpServer(const Address& address, const Handler& handler, const ServerOptions& options = {});
    /// Serves a listener of this shard, such as one from `TcpListener::adopt`, in place of `ServerOptions::listen`.
    template <std::same_as<TcpListener> Listener>
    TcpServer(Listener listener, const Handler& handler, const ServerOptions& options = {});
    /// The server goes on running. The object that was moved from may only be assigned to or destroyed.
    TcpServer(TcpServer&&) noexcept;
    /// First stops this server, as the destructor does. Waits.
    TcpServer& operator=(TcpServer&&) noexcept;
    /// `stop(ServerOptions::drainTime)`.
    ~TcpServer();

    /// Has `/ready` give 503 and an AgentServer say `drain` from now on, as `stop` does, but goes on serving. That
    /// gives load balancers time to turn away. Never waits; the server's own shard only.
    void announceDrain() const noexcept;

    /// Drains: stops accepting, makes every `awaitRequest` fail, lets the other connections go on until the deadline,
    /// then cancels them. Returns when all have ended. Valid more than once. A handler must not wait for this, which
    /// waits for the handler: let it wake the fiber that owns the server.
    void stop(Deadline deadline = {});

    /// With the real port, if port 0 was asked for. Never waits; any thread.
    [[nodiscard]] const Address& localAddress() const noexcept;

    /// The open connections of each shard. Never waits; any thread.
    [[nodiscard]] std::vector<std::size_t> connections() const;

protected:
    /// @cond
    explicit TcpServer(std::unique_ptr<detail::Server> server) noexcept;
    /// @endcond

private:
    std::unique_ptr<detail::Server> server_;
};

} // namespace pinwheel
