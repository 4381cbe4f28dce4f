#include <pinwheel/net/http_router.hpp>

#include "http/routing/route_tree.hpp"
#include "http/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace pinwheel {
namespace {

using detail::Route;
using detail::RoutePattern;
using detail::RouteTree;

[[noreturn]] void throwBadRoute(std::string_view method, std::string_view pattern, std::string_view problem) {
    throw std::invalid_argument{fmt::format("the route {:?} {:?} {}", method, pattern, problem)};
}

[[noreturn]] void throwBadMount(std::string_view prefix, std::string_view problem) {
    throw std::invalid_argument{fmt::format("the mount {:?} {}", prefix, problem)};
}

bool isMethodInCapitals(std::string_view text) noexcept {
    return detail::isToken(text) && std::ranges::none_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
}

bool hasValidTimeouts(const RouteOptions& options) noexcept {
    const Duration shortest =
        std::min(options.bodyTimeout.value_or(Duration::max()), options.writeTimeout.value_or(Duration::max()));
    return shortest > Duration::zero();
}

void addRoute(RouteTree& tree, std::string_view method, std::string_view pattern, HttpHandler handler,
              const RouteOptions& options) {
    const auto reject = [&](std::string_view problem) {
        throwBadRoute(method == Route::anyMethod ? "any" : method, pattern, problem);
    };
    auto parsed = RoutePattern::parse(pattern);
    if (!parsed) reject(parsed.error());
    if (!handler) reject("has no handler");
    if (!hasValidTimeouts(options)) reject("has a timeout of zero or less; for none, give Duration::max()");
    const auto added =
        tree.add({std::string{method}, std::move(*parsed), std::move(handler), options, std::string{pattern}});
    if (!added) reject(added.error());
}

/// A last slash makes no difference.
std::string_view withoutLastSlash(std::string_view prefix) noexcept {
    return prefix.ends_with('/') ? prefix.substr(0, prefix.size() - 1) : prefix;
}

RoutePattern parsePrefix(std::string_view prefix) {
    if (prefix == "/") return {};
    auto parsed = RoutePattern::parse(withoutLastSlash(prefix));
    if (!parsed) throwBadMount(prefix, parsed.error());
    return std::move(*parsed);
}

} // namespace

HttpRouter::HttpRouter() noexcept = default;
HttpRouter::HttpRouter(HttpRouter&&) noexcept = default;
HttpRouter& HttpRouter::operator=(HttpRouter&&) noexcept = default;
HttpRouter::~HttpRouter() = default;

HttpRouter::HttpRouter(const HttpRouter& other)
    : tree_{other.tree_ ? std::make_unique<RouteTree>(*other.tree_) : nullptr} {}

HttpRouter& HttpRouter::operator=(const HttpRouter& other) {
    if (this != &other) *this = HttpRouter{other};
    return *this;
}

RouteTree& HttpRouter::tree() {
    if (!tree_) tree_ = std::make_unique<RouteTree>();
    return *tree_;
}

HttpRouter& HttpRouter::add(std::string_view method, std::string_view pattern, HttpHandler handler,
                            const RouteOptions& options) {
    if (!isMethodInCapitals(method)) throwBadRoute(method, pattern, "needs a method in capitals, such as GET");
    addRoute(tree(), method, pattern, std::move(handler), options);
    return *this;
}

HttpRouter& HttpRouter::add(std::string_view method, std::string_view pattern, HttpHandler handler) {
    return add(method, pattern, std::move(handler), {});
}

HttpRouter& HttpRouter::get(std::string_view pattern, HttpHandler handler, const RouteOptions& options) {
    return add("GET", pattern, std::move(handler), options);
}

HttpRouter& HttpRouter::get(std::string_view pattern, HttpHandler handler) {
    return add("GET", pattern, std::move(handler));
}

HttpRouter& HttpRouter::post(std::string_view pattern, HttpHandler handler, const RouteOptions& options) {
    return add("POST", pattern, std::move(handler), options);
}

HttpRouter& HttpRouter::post(std::string_view pattern, HttpHandler handler) {
    return add("POST", pattern, std::move(handler));
}

HttpRouter& HttpRouter::any(std::string_view pattern, HttpHandler handler, const RouteOptions& options) {
    addRoute(tree(), Route::anyMethod, pattern, std::move(handler), options);
    return *this;
}

HttpRouter& HttpRouter::use(Middleware middleware) {
    if (!middleware) throw std::invalid_argument{"HttpRouter::use was given no middleware"};
    tree().use(std::move(middleware));
    return *this;
}

HttpRouter& HttpRouter::mount(std::string_view prefix, HttpRouter router) {
    if (router.tree_) router.tree_->prefixPatternsWith(withoutLastSlash(prefix));
    const auto mounted = tree().mount(parsePrefix(prefix), std::move(router));
    if (!mounted) throwBadMount(prefix, mounted.error());
    return *this;
}

} // namespace pinwheel
