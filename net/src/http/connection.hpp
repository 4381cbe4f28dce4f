#pragma once

#include "request_parser.hpp"
#include "response_writer.hpp"

#include <pinwheel/net/http_server.hpp>

namespace pinwheel::detail {

/// One shard's part of an HttpServer.
struct HttpService {
    /// What only a request under way needs, so that an idle connection holds none of it.
    struct Exchange {
        RequestParser parser;
        ResponseWriter writer;
    };

    HttpRouter routes;
    HttpOptions options;
    /// Made on first use, since the service is copied to each shard.
    std::shared_ptr<std::vector<std::unique_ptr<Exchange>>> spare = nullptr;
};

/// Serves the requests of one connection, in order.
class HttpConnection : Pinned {
public:
    HttpConnection(HttpService& service, Transport transport, int fd);
    /// Until the connection ends. `requestIsDue` keeps a drain from taking it for idle. Waits.
    void run(bool requestIsDue = false);

private:
    enum class Next : std::uint8_t { KeepOpen, KeepWaiting, Close, CloseGracefully, Abandon };
    using Exchange = HttpService::Exchange;

    /// `KeepOpen` once a request begins to arrive.
    [[nodiscard]] Next awaitRequest(Deadline deadline);
    [[nodiscard]] Next serveOne(Exchange& exchange);
    /// Returns once the request is complete or refused, or with why it never will be.
    [[nodiscard]] Result<void> receive(RequestParser& parser);
    void dispatch(HttpRequest& request, ResponseWriter& writer) const;

    HttpService& service_;
    HttpStream stream_;
    int fd_;
};

} // namespace pinwheel::detail
