#pragma once

/// @file
/// A client for HTTP/1.1 and HTTPS, and `callRoutes` for tests. `<pinwheel/net.hpp>` leaves this header out, since a
/// program may have these names already.

#include <pinwheel/net/http_error.hpp>
#include <pinwheel/net/http_reply.hpp>
#include <pinwheel/net/http_server.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace pinwheel {

namespace detail {
class ClientPools;
}

/// A request's body that is made while it is sent, and so can be of any size.
struct HttpBodySource {
    /// Puts at least one byte in the buffer and gives the count, or gives 0 at the end. It runs on the fiber that
    /// called `send`, and may wait. An error or an exception ends the request, and comes out of `send`. The deadline,
    /// or a server that has answered already, cancels its waits.
    std::function<Result<std::size_t>(std::span<char>)> read;
    /// With a length, `read` is asked for exactly that much. With none, the body goes in chunks.
    std::optional<std::uint64_t> length = {};
};

/// What `HttpClient::send` sends. Its views, and those of its headers, must be valid until that call returns.
struct HttpClientRequest {
    std::string_view method = "GET"; ///< Sent in the letter case given.
    /// Such as "https://example.org/a?b=c". The path and the query are sent exactly as given, so escape them yourself.
    std::string_view url;
    /// The client adds `Host` unless it is here. `Content-Length` and `Transfer-Encoding` are the client's own.
    std::vector<HttpField> headers = {};
    std::variant<std::string_view, HttpBodySource> body = {}; ///< Bytes, or a source of them.
    /// Protocols to offer in `Upgrade`, for a request with no body. The reply may then be 101; see
    /// `HttpReply::takeStream`.
    std::string_view upgrade = {};
};

/// The bounds and timeouts of an HttpClient. A plain value. `Duration::max()` turns a timeout off.
struct HttpClientOptions {
    /// For one scheme, host and port, on each shard. Further requests wait, in order.
    std::size_t maxConnectionsPerHost = 256;
    /// For all hosts, on each shard. The connection that has been idle for longest makes way for a new one.
    std::size_t maxConnections = 1024;
    /// How long an unused connection is kept.
    Duration idleTimeout = std::chrono::seconds{30};
    /// How long a request may wait for a connection to come free.
    Duration poolTimeout = Duration::max();
    /// The time for the name look-up, the connect and any TLS handshake together.
    Duration connectTimeout = std::chrono::seconds{10};
    /// How long a server may take nothing of a request.
    Duration writeTimeout = std::chrono::seconds{60};
    /// The time from when the server has a whole request to its reply's head. Unlike a deadline, it suits a body of any
    /// size.
    Duration replyTimeout = Duration::max();
    /// The size of a reply's head, with any 1xx replies before it; at least 256. This also bounds chunk extensions and
    /// trailers.
    std::size_t maxHeaderBytes = std::size_t{64} * 1024;
    /// How many redirects one call may follow. With none, a redirect is a reply like any other.
    unsigned maxRedirects = 0;
    /// A client's context, for https. If empty, the first such request makes one that trusts the system's authorities.
    std::optional<TlsContext> tls = {};
    /// Where to connect, such as to a Unix socket, whatever host a URL names.
    std::optional<Address> connectTo = {};
};

/// Calls HTTP servers, over connections that it keeps for the next request.
///
/// A copyable handle, which any thread may make, copy and destroy without waiting. Each shard gets a pool of its own
/// on first use, so shards share no lock. A pool closes on its shard, after the last copy has gone or at the stop.
///
///     const HttpClient client;
///     HttpReply reply = PINWHEEL_TRY(client.get("https://example.org/a", 2s));
///     if (reply.status() == 200) page = PINWHEEL_TRY(reply.readAll(1'000'000, 2s));
class HttpClient {
public:
    /// With the default options.
    HttpClient() : HttpClient{HttpClientOptions{}} {}
    /// Throws `std::invalid_argument` if an option is out of range.
    explicit HttpClient(const HttpClientOptions& options);
    /// Shares the pools. There is no move, so that no handle is ever empty.
    HttpClient(const HttpClient&) = default;
    /// As the copy constructor.
    HttpClient& operator=(const HttpClient&) = default;

    /// Sends the request, and gives the reply once its head has come. Any status is a success. The deadline ends there,
    /// and each read of the body takes its own. After an error, `requestWasSent` says whether a retry is safe.
    ///
    /// If a kept connection turns out to be closed, the request goes once more on a new one, provided that none of it
    /// was sent, or that its method is idempotent and its body can be sent again. A source is untouched if nothing was
    /// sent, and is never called after this returns. Waits; fibers only.
    [[nodiscard]] Result<HttpReply> send(const HttpClientRequest& request, Deadline deadline = {}) const;
    /// `send`, for a GET with no headers.
    [[nodiscard]] Result<HttpReply> get(std::string_view url, Deadline deadline = {}) const {
        return send({.url = url}, deadline);
    }

    /// Gives the error that `send` would for this URL's form, if any. Never waits; any thread.
    [[nodiscard]] static Result<void> checkUrl(std::string_view url);

private:
    std::shared_ptr<detail::ClientPools> pools_;
};

/// Has `routes` answer a request with no socket and no server, for tests. The URL may be just a path.
///
/// The middleware and the handler run on a fiber of their own. The call returns when they have, or sooner if they
/// flush or have written 1 MiB. The rest then comes as the reply is read, so `routes` must outlive the reply. A source
/// runs on the handler's fiber, and is cut short when the call returns. Destroying the reply disconnects and cancels a
/// handler that still runs, and waits for it. Of the options, the limits on heads and bodies apply. Waits; fibers only.
///
///     HttpReply reply = callRoutes(routes, {.method = "PUT", .url = "/objects/a", .body = "text"}).value();
[[nodiscard]] Result<HttpReply> callRoutes(const HttpRouter& routes, const HttpClientRequest& request,
                                           Deadline deadline = {}, const HttpOptions& options = {});
/// As above, for a router that the reply keeps.
[[nodiscard]] Result<HttpReply> callRoutes(HttpRouter&& routes, const HttpClientRequest& request,
                                           Deadline deadline = {}, const HttpOptions& options = {});

} // namespace pinwheel
