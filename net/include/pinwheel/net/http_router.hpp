#pragma once

#include <pinwheel/net/http_request.hpp>
#include <pinwheel/net/http_response.hpp>

#include <functional>

namespace pinwheel {

/// Runs on the connection's fiber, where it may wait or call other shards. An exception goes to
/// `Config::onUnhandledException`, and the client gets 500.
using HttpHandler = std::function<void(const HttpRequest&, HttpResponse&)>;

/// Chooses a handler by method and path.
///
/// In a pattern, `{name}` matches one segment that is not empty, and a last `{name...}` all the rest: `/users/{id}`,
/// `/files/{path...}`. From left to right, plain text wins over a parameter. A route for GET also serves HEAD. No match
/// gives 404, or 405 if only the method is wrong. A plain value: no call waits, and any thread may use it.
class HttpRouter {
public:
    /// Throws `std::invalid_argument` if the pattern is malformed, or the same route is there already.
    HttpRouter& add(std::string_view method, std::string_view pattern, HttpHandler handler);
    HttpRouter& get(std::string_view pattern, HttpHandler handler) { return add("GET", pattern, std::move(handler)); }
    HttpRouter& post(std::string_view pattern, HttpHandler handler) { return add("POST", pattern, std::move(handler)); }

private:
    friend detail::Exchange;

    struct Segment {
        enum class Kind : std::uint8_t { Text, Parameter, Rest };
        Kind kind;
        std::string text; ///< Or the parameter's name.
    };
    struct Route {
        std::string method;
        std::vector<Segment> segments;
        HttpHandler handler;

        [[nodiscard]] bool matches(std::span<const std::string_view> path) const noexcept;
    };

    /// Null if there is none. The segments must lie in one string.
    [[nodiscard]] const HttpHandler* find(std::string_view method, std::span<const std::string_view> path,
                                          std::vector<HttpField>& params) const;
    /// As the value of `Allow`.
    [[nodiscard]] std::string methodsFor(std::span<const std::string_view> path) const;

    std::vector<Route> routes_; ///< The most specific first.
};

} // namespace pinwheel
