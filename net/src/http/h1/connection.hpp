#pragma once

#include "http/h1/arrival_limit.hpp"
#include "http/h1/exchange_pool.hpp"

#include <pinwheel/net/http_server.hpp>

namespace pinwheel::detail {

/// One shard's part of an HttpServer.
struct HttpService {
    HttpRouter routes;
    HttpOptions options;
    /// Made on first use, since the service is copied to each shard.
    std::shared_ptr<ExchangePool> exchanges = nullptr;
};

/// Serves the requests of one connection, in order.
class HttpConnection : NonCopyable {
public:
    HttpConnection(HttpService& service, Transport transport, int fd);
    /// Until the connection ends. `requestIsDue` keeps a drain from taking it for idle. Waits.
    void run(bool requestIsDue = false);

private:
    enum class Next : std::uint8_t { KeepOpen, Close, CloseGracefully, Abandon };
    enum class Received : std::uint8_t { Request, OnlyBlankLines, Disconnection };

    /// `KeepOpen` once a request begins to arrive.
    [[nodiscard]] Next awaitRequest();
    [[nodiscard]] Next serveOne();
    void close(Next how);

    /// After `Request`, the parser has completed or refused one.
    [[nodiscard]] Received receive(RequestParser& parser);
    [[nodiscard]] Received receiveBody(RequestParser& parser);
    /// Reads and parses, or refuses the request as late. False if the client has gone.
    [[nodiscard]] bool receiveMore(RequestParser& parser, ArrivalLimit& limit);
    void parseBuffered(RequestParser& parser);

    [[nodiscard]] Next respond(Exchange& exchange);
    void dispatch(HttpRequest& request, ResponseWriter& writer) const;

    HttpService& service_;
    HttpStream stream_;
    int fd_;
    /// Both count from the last response, so blank lines do not keep a connection open.
    std::optional<Deadline> idleUntil_;
    std::size_t blankBytes_ = 0;
};

} // namespace pinwheel::detail
