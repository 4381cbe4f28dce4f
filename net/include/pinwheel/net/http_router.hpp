#pragma once

#include <pinwheel/net/http_request.hpp>
#include <pinwheel/net/http_response.hpp>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel {

/// Answers one request. It runs on the connection's fiber, where it may wait or call other shards.
///
/// An exception goes to `Config::onUnhandledException`, and the client gets 500, or a reply that is cut short if the
/// body has begun. What the function returns is ignored; `checkedHandler` makes a handler that reports a returned
/// error.
using HttpHandler = std::function<void(const HttpRequest&, HttpResponse&)>;

/// Chooses a handler by method and path.
///
///     HttpRouter routes;
///     routes.get("/users/{id}", checkedHandler(showUser));
///     routes.add("PUT", "/files/{path...}", checkedHandler(storeFile));
///
/// In a pattern, `{name}` matches one segment that is not empty, and a last `{name...}` matches all the rest. From left
/// to right, plain text wins over a parameter. A route for GET also serves HEAD. A request that matches no route gets
/// 404, or 405 if only its method is wrong. A router is a plain value: no call waits, and any thread may use it.
class HttpRouter {
public:
    /// Adds a route. Throws `std::invalid_argument` if the method is not in capitals, the pattern is malformed, the
    /// handler is empty, or the same route is there already.
    HttpRouter& add(std::string_view method, std::string_view pattern, HttpHandler handler);
    /// `add` for GET. The route serves HEAD too, unless the pattern has a route for HEAD.
    HttpRouter& get(std::string_view pattern, HttpHandler handler) { return add("GET", pattern, std::move(handler)); }
    /// `add` for POST.
    HttpRouter& post(std::string_view pattern, HttpHandler handler) { return add("POST", pattern, std::move(handler)); }

private:
    friend detail::Exchange;

    struct Segment {
        enum class Kind : std::uint8_t { Text, Parameter, Rest }; ///< From the most specific to the least.
        Kind kind;
        std::string text; ///< For a parameter, its name.
    };
    struct Route {
        std::string method;
        std::vector<Segment> segments;
        HttpHandler handler;

        /// Throws `std::invalid_argument`.
        [[nodiscard]] static Route parse(std::string_view method, std::string_view pattern, HttpHandler handler);

        /// Whether both match the same paths, whatever their parameters are called.
        [[nodiscard]] bool hasSamePattern(const Route& other) const noexcept;
        [[nodiscard]] bool takesPrecedenceOver(const Route& other) const noexcept;
        [[nodiscard]] bool serves(std::string_view requestMethod) const noexcept;
        [[nodiscard]] bool matches(std::span<const std::string_view> path) const noexcept;
        /// `path` must match.
        void appendParams(std::span<const std::string_view> path, std::vector<HttpField>& params) const;
    };

    /// Gives the handler and appends its route's parameters, or gives null. The segments of `path` must lie in one
    /// string, since a `{name...}` is one view of several.
    [[nodiscard]] const HttpHandler* find(std::string_view method, std::span<const std::string_view> path,
                                          std::vector<HttpField>& params) const;
    /// The methods that have a route for `path`, as the value of `Allow`.
    [[nodiscard]] std::string methodsFor(std::span<const std::string_view> path) const;

    std::vector<Route> routes_; ///< In order of precedence, so the first that matches is the one.
};

} // namespace pinwheel
