#pragma once

#include <pinwheel/net/http_router.hpp>
#include <pinwheel/net/tcp_server.hpp>
#include <pinwheel/net/tls_context.hpp>

#include <cstdint>

namespace pinwheel {

/// A plain value. `Duration::max()` turns a timeout off.
struct HttpOptions {
    /// The request line and headers together, at least 256. More gives 431, or 414 if the request line alone is too
    /// long. It also bounds the blank lines before a request, chunk extensions, and trailers.
    std::size_t maxHeaderBytes = std::size_t{64} * 1024;
    /// After chunks are decoded. More gives 413.
    std::size_t maxBodyBytes = std::size_t{8} * 1024 * 1024;
    /// From a request's first byte to the end of its headers, which gives 408. Also bounds a TLS handshake.
    Duration headerTimeout = std::chrono::seconds{10};
    /// From there to the end of its body, which gives 408.
    Duration bodyTimeout = std::chrono::seconds{60};
    /// How long a client may take nothing of a response.
    Duration writeTimeout = std::chrono::seconds{30};
    /// How long a connection may stay silent between requests.
    Duration idleTimeout = std::chrono::seconds{60};
    /// Serves HTTPS.
    std::optional<TlsContext> tls = {};
    ServerOptions server = {};
    /// The request bodies that each shard holds at one time, from their arrival until their handlers return. A request
    /// that would pass it gets 503.
    std::size_t maxBufferedBodyBytes = SIZE_MAX;
};

/// A TcpServer that speaks HTTP/1.1 and 1.0, so that you write only the routes. A drain finishes the requests that
/// have begun to arrive.
class HttpServer : public TcpServer {
public:
    /// Copies the routes to each shard, and starts to accept. Throws if it cannot listen, or an option is out of range.
    /// Waits; fibers of a shard only.
    HttpServer(const Address& address, const HttpRouter& routes, const HttpOptions& options = {});
};

} // namespace pinwheel
