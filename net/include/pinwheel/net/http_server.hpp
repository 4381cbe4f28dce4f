#pragma once

#include <pinwheel/net/http_router.hpp>
#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/net/tls_context.hpp>

#include <concepts>
#include <cstdint>

namespace pinwheel {

/// The limits and timeouts of an HttpServer. A plain value. `Duration::max()` turns a timeout off.
struct HttpOptions {
    /// The size of the request line and the headers together; at least 256. A larger request gets 431, or 414 if its
    /// request line alone is too long. This also bounds the blank lines before a request, chunk extensions, and
    /// trailers.
    std::size_t maxHeaderBytes = std::size_t{64} * 1024;
    /// The size of one body, after its chunks are joined. A larger one gets 413.
    std::size_t maxBodyBytes = std::size_t{8} * 1024 * 1024;
    /// The time from a request's first byte to the end of its headers. A slower request gets 408. This also bounds a
    /// TLS handshake.
    Duration headerTimeout = std::chrono::seconds{10};
    /// The time from the end of the headers to the end of the body. A slower request gets 408.
    Duration bodyTimeout = std::chrono::seconds{60};
    /// How long a client may take nothing of a response, before the write fails and the connection ends.
    Duration writeTimeout = std::chrono::seconds{30};
    /// How long a connection may stay silent between requests, before it is closed.
    Duration idleTimeout = std::chrono::seconds{60};
    /// With a server's context here, every connection is HTTPS.
    std::optional<TlsContext> tls = {};
    /// How connections are accepted, spread over the shards and drained.
    ServerOptions server = {};
    /// The bytes of request bodies that each shard may hold at one time, from their arrival until their handlers
    /// return. A request that would pass this gets 503.
    std::size_t maxBufferedBodyBytes = SIZE_MAX;
    /// While a shard is overloaded, a request that has waited too long gets 503 with `Retry-After`, before any
    /// middleware, handler or body. That keeps the others quick.
    bool shedding = false;
    /// Also speaks HTTP/2: with TLS to clients that choose it by ALPN, and without to those that begin with its
    /// preface.
    bool http2 = false;
    /// The requests that one HTTP/2 connection may have under way; at least 1. Each counts until its handler returns.
    std::uint32_t maxConcurrentStreams = 100;
};

/// A TcpServer that speaks HTTP/1.1 and 1.0, and on request HTTP/2, so that you write only the routes.
///
///     HttpRouter routes;
///     routes.get("/", checkedHandler([](const HttpRequest&, HttpResponse& response) { return response.send("hi"); }));
///     HttpServer server{address, routes, {.maxBodyBytes = 4096}};
///
/// It serves until it is stopped or destroyed. A drain finishes the requests that have begun to arrive. A
/// connection that is silent between requests holds no fiber, unless a handler has made a FiberLocal or called
/// `currentFiber`.
class HttpServer : public TcpServer {
public:
    /// Copies the routes to each shard, and starts to accept. Throws `std::system_error` if it cannot listen, and
    /// `std::invalid_argument` if an option is out of range. Waits; fibers of a shard only.
    HttpServer(const Address& address, const HttpRouter& routes, const HttpOptions& options = {});
    /// Serves a listener of this shard, such as one from `TcpListener::adopt`.
    template <std::same_as<TcpListener> Listener>
    HttpServer(Listener listener, const HttpRouter& routes, const HttpOptions& options = {});
};

} // namespace pinwheel
