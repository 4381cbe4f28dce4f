#include <pinwheel/net/http_server.hpp>

#include "http/h1/connection.hpp"
#include "http/header_rules.hpp"

#include <algorithm>
#include <stdexcept>

namespace pinwheel {
namespace {

using FirstRequest = detail::HttpConnection::FirstRequest;

void requireValidOptions(const HttpOptions& options) {
    detail::requireValidMaxHeaderBytes(options.maxHeaderBytes);
    const Duration shortest =
        std::min({options.headerTimeout, options.bodyTimeout, options.writeTimeout, options.idleTimeout});
    if (shortest <= Duration::zero())
        throw std::invalid_argument{"an HTTP timeout is zero or less; for none, give Duration::max()"};
}

#ifdef PINWHEEL_TLS
void serveHttps(detail::HttpService& service, TcpStream&& stream) {
    // Until its handshake begins, a connection is idle, and a drain closes it.
    const Deadline deadline = service.options.headerTimeout;
    const Result<void> arrived = stream.awaitRequest(deadline);
    if (!arrived && !stream.isReadable()) return;

    Result<TlsStream> secure = TlsStream::accept(std::move(stream), *service.options.tls, deadline);
    if (!secure) return;

    // A client can send its request only after the handshake, so a drain that began meanwhile waits for the request.
    const FirstRequest first = secure->draining() ? FirstRequest::IsDue : FirstRequest::MayNotCome;
    detail::HttpConnection connection{service, detail::Transport{std::move(*secure)}};
    connection.run(first);
}
#endif

void serveHttp(detail::HttpService& service, TcpStream&& stream) {
    detail::HttpConnection connection{service, detail::Transport{std::move(stream)}};
    connection.run(FirstRequest::MayNotCome);
}

TcpServer::Handler makeConnectionHandler(const HttpRouter& routes, const HttpOptions& options) {
    requireValidOptions(options);
    auto serve = serveHttp;
#ifdef PINWHEEL_TLS
    if (options.tls) serve = serveHttps;
#endif
    return [serve, service = detail::HttpService{routes, options}](TcpStream stream) mutable {
        serve(service, std::move(stream));
    };
}

} // namespace

HttpServer::HttpServer(const Address& address, const HttpRouter& routes, const HttpOptions& options)
    : TcpServer{address, makeConnectionHandler(routes, options), options.server} {}

} // namespace pinwheel
