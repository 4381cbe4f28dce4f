#pragma once

#include <pinwheel/core/scheduling_group.hpp>
#include <pinwheel/core/time.hpp>
#include <pinwheel/net/http_request.hpp>
#include <pinwheel/net/http_response.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel {

namespace detail {
class RouteTree;
}

/// Answers one request. It runs on the connection's fiber, where it may wait or call other shards.
///
/// An exception goes to `Config::onUnhandledException`, and the client gets 500, or a reply that is cut short if the
/// body has begun. What the function returns is ignored; `checkedHandler` makes a handler that reports a returned
/// error.
using HttpHandler = std::function<void(const HttpRequest&, HttpResponse&)>;

/// What lies inside a middleware: the later middleware, and then the handler. Valid until the middleware returns.
class HttpNext {
public:
    /// Runs them. It throws only `Cancelled`: `HttpResponse::failure` gives any other exception. Waits; the
    /// middleware's shard only.
    void operator()() const;

private:
    friend detail::Exchange;
    HttpNext(detail::Exchange& exchange, std::size_t layer) noexcept : exchange_{&exchange}, layer_{layer} {}

    detail::Exchange* exchange_;
    std::size_t layer_;
};

/// How one route differs from the rest of its server. A plain value. What is unset is as in `HttpOptions`.
struct RouteOptions {
    /// Starts the handler before the body is read, for it to take with `HttpRequest::read`.
    bool streamBody = false;
    /// The size of the body. A larger one gets 413.
    std::optional<std::uint64_t> maxBodyBytes = {};
    /// The time for the whole body, or with `streamBody` for each silence in it.
    std::optional<Duration> bodyTimeout = {};
    /// How long a client may take nothing of the response.
    std::optional<Duration> writeTimeout = {};
    /// Cancels the handler when `HttpRequest::disconnected` happens, until it calls `HttpResponse::finish`.
    bool cancelOnDisconnect = false;
    /// The scheduling group of the handler, and of the middleware around it.
    std::optional<SchedulingGroup> group = {};
    /// Serves the route even while `HttpOptions::shedding` refuses others, as a health check needs.
    bool exemptFromShedding = false;
};

/// Chooses a handler by method and path, in a time that does not grow with the number of routes.
///
///     HttpRouter routes;
///     routes.use(logRequest);
///     routes.get("/users/{id}", checkedHandler(showUser));
///     routes.add("PUT", "/files/{path...}", checkedHandler(storeFile), {.streamBody = true});
///     routes.mount("/admin", adminRoutes());
///
/// In a pattern, `{name}` matches one segment that is not empty, and a last `{name...}` matches all the rest. From left
/// to right, plain text wins over a parameter. A route for GET also serves HEAD. A request that matches no route gets
/// 404, or 405 if only its method is wrong. A router is a plain value: no call waits, and any thread may use it.
class HttpRouter {
public:
    /// Runs around a handler, before the body is read. It either calls `next`, or answers in the handler's place. An
    /// exception counts as a handler's does.
    using Middleware = std::function<void(const HttpRequest&, HttpResponse&, HttpNext next)>;

    /// No routes.
    HttpRouter() noexcept;
    /// Copies the handlers and the middleware too.
    HttpRouter(const HttpRouter& other);
    /// Leaves the other router with no routes.
    HttpRouter(HttpRouter&& other) noexcept;
    /// As the copy constructor.
    HttpRouter& operator=(const HttpRouter& other);
    /// As the move constructor.
    HttpRouter& operator=(HttpRouter&& other) noexcept;
    ~HttpRouter();

    ///@{
    /// Adds a route. Throws `std::invalid_argument` if the method is not in capitals, the pattern is malformed, the
    /// handler is empty, an option is out of range, the same route is there already, or a mount owns its path.
    HttpRouter& add(std::string_view method, std::string_view pattern, HttpHandler handler);
    HttpRouter& add(std::string_view method, std::string_view pattern, HttpHandler handler,
                    const RouteOptions& options);
    ///@}
    ///@{
    /// `add` for GET. The route serves HEAD too, unless the pattern has a route for HEAD.
    HttpRouter& get(std::string_view pattern, HttpHandler handler);
    HttpRouter& get(std::string_view pattern, HttpHandler handler, const RouteOptions& options);
    ///@}
    ///@{
    /// `add` for POST.
    HttpRouter& post(std::string_view pattern, HttpHandler handler);
    HttpRouter& post(std::string_view pattern, HttpHandler handler, const RouteOptions& options);
    ///@}
    /// `add` for every method that the pattern has no other route for.
    HttpRouter& any(std::string_view pattern, HttpHandler handler, const RouteOptions& options = {});

    /// Puts middleware around all that this router answers, whenever that was added: its routes, its mounts, and its
    /// 404 and 405. The first added is outermost. Throws `std::invalid_argument` if it is empty.
    HttpRouter& use(Middleware middleware);

    /// Has a copy of `router` answer every request at or below `prefix`, with its own middleware, 404 and 405. Its
    /// patterns are relative to the prefix, which may have `{name}` parameters. A mount at "/" gets the paths that no
    /// other route has. Throws `std::invalid_argument` if the prefix is malformed, or has routes or a mount already.
    HttpRouter& mount(std::string_view prefix, HttpRouter router);

private:
    friend detail::RouteTree;

    [[nodiscard]] detail::RouteTree& tree();

    std::unique_ptr<detail::RouteTree> tree_; ///< Null until something is added.
};

} // namespace pinwheel
