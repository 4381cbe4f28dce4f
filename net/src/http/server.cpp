#include "http/h1/connection.hpp"

namespace pinwheel {
namespace {

TcpServer::Handler httpHandler(const HttpRouter& routes, const HttpOptions& options) {
    if (options.maxHeaderBytes < 256)
        throw std::invalid_argument{"maxHeaderBytes is " + std::to_string(options.maxHeaderBytes) +
                                    "; it must be at least 256"};
    if (std::min({options.headerTimeout, options.bodyTimeout, options.writeTimeout, options.idleTimeout}) <=
        Duration::zero()) {
        throw std::invalid_argument{"an HTTP timeout is zero or less; for none, give Duration::max()"};
    }
    return [service = detail::HttpService{routes, options}](TcpStream stream) mutable {
        const int fd = stream.fd();
#ifdef PINWHEEL_TLS
        if (service.options.tls) {
            const Deadline deadline = service.options.headerTimeout;
            if (!stream.awaitRequest(deadline) && !stream.isReadable()) return;
            Result<TlsStream> secure = TlsStream::accept(std::move(stream), *service.options.tls, deadline);
            if (!secure) return;
            const bool drainBegan = secure->draining();
            detail::HttpConnection{service, {std::in_place, std::move(*secure)}, fd}.run(drainBegan);
            return;
        }
#endif
        detail::HttpConnection{service, {std::in_place, std::move(stream)}, fd}.run();
    };
}

} // namespace

HttpServer::HttpServer(const Address& address, const HttpRouter& routes, const HttpOptions& options)
    : TcpServer{address, httpHandler(routes, options), options.server} {}

} // namespace pinwheel
