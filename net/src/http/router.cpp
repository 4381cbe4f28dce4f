#include <pinwheel/net/http_router.hpp>

#include "http/syntax.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <stdexcept>

namespace pinwheel {
namespace {

[[noreturn]] void throwBadRoute(std::string_view method, std::string_view pattern, std::string_view problem) {
    throw std::invalid_argument{fmt::format("the route {:?} {:?} {}", method, pattern, problem)};
}

bool isMethodInCapitals(std::string_view text) noexcept {
    return detail::isToken(text) && std::ranges::none_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
}

} // namespace

HttpRouter::Route HttpRouter::Route::parse(std::string_view method, std::string_view pattern, HttpHandler handler) {
    using enum Segment::Kind;
    const auto reject = [&](std::string_view problem) { throwBadRoute(method, pattern, problem); };
    if (!isMethodInCapitals(method)) reject("needs a method in capitals, such as GET");
    if (!pattern.starts_with('/') || pattern.contains('?'))
        reject("must be a path, beginning with / and without a query");
    if (!handler) reject("has no handler");

    Route route{std::string{method}, {}, std::move(handler)};
    std::set<std::string_view> names;
    for (const auto part : std::views::split(pattern, '/') | std::views::drop(1)) {
        if (!route.segments.empty() && route.segments.back().kind == Rest) reject("goes on after a {name...}");
        std::string_view text{part.begin(), part.end()};
        Segment::Kind kind = Text;
        if (text.starts_with('{') && text.ends_with('}')) {
            constexpr std::string_view ellipsis = "...";
            text = text.substr(1, text.size() - 2);
            kind = text.ends_with(ellipsis) ? Rest : Parameter;
            if (kind == Rest) text.remove_suffix(ellipsis.size());
            if (!detail::isToken(text) || names.contains(text)) reject("needs a name of its own for each parameter");
            names.insert(text);
        }
        if (text.contains('{') || text.contains('}')) reject("has a parameter that is not a whole segment");
        route.segments.push_back({kind, std::string{text}});
    }
    return route;
}

bool HttpRouter::Route::hasSamePattern(const Route& other) const noexcept {
    return std::ranges::equal(segments, other.segments, [](const Segment& left, const Segment& right) {
        return left.kind == right.kind && (left.kind != Segment::Kind::Text || left.text == right.text);
    });
}

bool HttpRouter::Route::takesPrecedenceOver(const Route& other) const noexcept {
    // A route for GET serves HEAD too, so one for HEAD must be found first.
    if (hasSamePattern(other)) return method == "HEAD";
    return std::ranges::lexicographical_compare(segments, other.segments, {}, &Segment::kind, &Segment::kind);
}

bool HttpRouter::Route::serves(std::string_view requestMethod) const noexcept {
    return method == requestMethod || (requestMethod == "HEAD" && method == "GET");
}

bool HttpRouter::Route::matches(std::span<const std::string_view> path) const noexcept {
    if (path.size() < segments.size()) return false;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        const Segment& segment = segments[i];
        if (segment.kind == Segment::Kind::Rest) return true;
        const bool fits = segment.kind == Segment::Kind::Text ? path[i] == segment.text : !path[i].empty();
        if (!fits) return false;
    }
    return path.size() == segments.size();
}

inline void HttpRouter::Route::appendParams(std::span<const std::string_view> path,
                                            std::vector<HttpField>& params) const {
    for (std::size_t i = 0; i < segments.size(); ++i) {
        const Segment& segment = segments[i];
        if (segment.kind == Segment::Kind::Parameter) params.push_back({segment.text, path[i]});
        if (segment.kind == Segment::Kind::Rest) params.push_back({segment.text, {path[i].begin(), path.back().end()}});
    }
}

HttpRouter& HttpRouter::add(std::string_view method, std::string_view pattern, HttpHandler handler) {
    Route route = Route::parse(method, pattern, std::move(handler));
    for (const Route& other : routes_) {
        if (other.method == method && other.hasSamePattern(route)) throwBadRoute(method, pattern, "is there already");
    }
    const auto place =
        std::ranges::find_if(routes_, [&](const Route& other) { return route.takesPrecedenceOver(other); });
    routes_.insert(place, std::move(route));
    return *this;
}

const HttpHandler* HttpRouter::find(std::string_view method, std::span<const std::string_view> path,
                                    std::vector<HttpField>& params) const {
    for (const Route& route : routes_) {
        if (!route.serves(method) || !route.matches(path)) continue;
        route.appendParams(path, params);
        return &route.handler;
    }
    return nullptr;
}

std::string HttpRouter::methodsFor(std::span<const std::string_view> path) const {
    std::set<std::string_view> methods;
    for (const Route& route : routes_) {
        if (route.matches(path)) methods.insert(route.method);
    }
    if (methods.contains("GET")) methods.insert("HEAD");
    return fmt::format("{}", fmt::join(methods, ", "));
}

} // namespace pinwheel
