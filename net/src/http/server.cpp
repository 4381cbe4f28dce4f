#include <pinwheel/net/http_server.hpp>

#include "http/h1/connection.hpp"
#include "http/h2/serve.hpp"
#include "http/header_rules.hpp"
#include "http/routing/route_tree.hpp"
#include "server/server.hpp"

#include <algorithm>
#include <stdexcept>

namespace pinwheel {
namespace {

using detail::HttpConnection;
using detail::HttpService;
using detail::ParkedHttp;
using detail::Parking;
using detail::Transport;
using FirstRequest = HttpConnection::FirstRequest;

#ifdef PINWHEEL_HTTP2
constexpr bool hasHttp2 = true;
#else
constexpr bool hasHttp2 = false;
#endif

void requireValidOptions(const HttpOptions& options) {
    detail::requireValidMaxHeaderBytes(options.maxHeaderBytes);
    const Duration shortest =
        std::min({options.headerTimeout, options.bodyTimeout, options.writeTimeout, options.idleTimeout});
    if (shortest <= Duration::zero())
        throw std::invalid_argument{"an HTTP timeout is zero or less; for none, give Duration::max()"};
    if (options.maxConcurrentStreams == 0)
        throw std::invalid_argument{"maxConcurrentStreams is 0; it must be at least 1"};
    if (options.http2 && !hasHttp2) throw std::invalid_argument{"http2 needs a build of Pinwheel with nghttp2"};
}

Parking serveHttp1Or2(HttpService& service, HttpConnection connection) {
    Parking parking = connection.run(FirstRequest::MayNotCome);
    if constexpr (hasHttp2) {
        if (detail::HttpStream* stream = connection.streamForHttp2()) {
            const std::string unread{stream->buffered()};
            stream->consume(unread.size());
            detail::StreamAccess::releaseEmptyBuffers(*stream);
            return serveHttp2(service, std::move(stream->inner()), unread);
        }
    }
    return parking;
}

#ifdef PINWHEEL_TLS
Parking handshakeAndServe(HttpService& service, Transport plain, detail::IdleState idle) {
    // Until its handshake begins, a connection is idle, and a drain closes it.
    detail::IdleEnd end = awaitInputOrPark(plain, idle, service.options.headerTimeout);
    if (!end.hasInput) return {std::move(end.parked)};

    Result<TlsStream> secure = detail::StreamAccess::acceptTls(std::move(plain.tcp()), *service.options.tls,
                                                               *idle.until, service.options.http2);
    if (!secure) return {};
    if constexpr (hasHttp2) {
        if (service.options.http2 && detail::StreamAccess::hasAgreedOnHttp2(*secure))
            return serveHttp2(service, Transport{std::move(*secure)}, "");
    }

    // A client can send its request only after the handshake, so a drain that began meanwhile waits for the request.
    const FirstRequest first = secure->draining() ? FirstRequest::IsDue : FirstRequest::MayNotCome;
    return HttpConnection{service, Transport{std::move(*secure)}}.run(first);
}
#endif

Parking serveNew(HttpService& service, TcpStream stream) {
#ifdef PINWHEEL_TLS
    if (service.options.tls) return handshakeAndServe(service, Transport{std::move(stream)}, {});
#endif
    return serveHttp1Or2(service, {service, Transport{std::move(stream)}, {.mayBeginHttp2 = service.options.http2}});
}

Parking serveParked(HttpService& service, ParkedHttp& parked) {
#ifdef PINWHEEL_TLS
    if (service.options.tls && parked.transport.tls() == nullptr)
        return handshakeAndServe(service, std::move(parked.transport), parked.idle);
#endif
    if constexpr (hasHttp2) {
        if (parked.protocol) return serveHttp2(service, parked);
    }
    return serveHttp1Or2(service, {service, parked});
}

/// The work of a route that has a group of its own is still the server's load.
void markGroupsOfRoutes(const HttpRouter& routes) {
    const detail::RouteTree* tree = detail::RouteTree::of(routes);
    if (tree == nullptr) return;
    tree->forEachRoute([](const detail::Route& route) {
        if (route.options.group) detail::markForeground(idOf(*route.options.group));
    });
}

std::unique_ptr<detail::Server> makeServer(detail::Server::Entrance entrance, const HttpRouter& routes,
                                           const HttpOptions& options) {
    requireValidOptions(options);
    const auto serve = [service = HttpService{routes, options}](detail::ConnectionToServe connection) mutable {
        if (TcpStream* stream = std::get_if<TcpStream>(&connection)) return serveNew(service, std::move(*stream));
        const auto& parked = std::get<std::unique_ptr<detail::ParkedConnection>>(connection);
        return serveParked(service, static_cast<ParkedHttp&>(*parked)); // nothing else parks in this server
    };
    ServerOptions serverOptions = options.server;
    serverOptions.shedding |= options.shedding;
    auto server = std::make_unique<detail::Server>(std::move(entrance), serve, serverOptions);
    markGroupsOfRoutes(routes);
    return server;
}

} // namespace

HttpServer::HttpServer(const Address& address, const HttpRouter& routes, const HttpOptions& options)
    : TcpServer{makeServer(address, routes, options)} {}

template <std::same_as<TcpListener> Listener>
HttpServer::HttpServer(Listener listener, const HttpRouter& routes, const HttpOptions& options)
    : TcpServer{makeServer(std::move(listener), routes, options)} {}

template HttpServer::HttpServer(TcpListener, const HttpRouter&, const HttpOptions&);

} // namespace pinwheel
