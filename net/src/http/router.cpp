#include <pinwheel/net/http_router.hpp>

#include "http/syntax.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace pinwheel {

HttpRouter& HttpRouter::add(std::string_view method, std::string_view pattern, HttpHandler handler) {
    using enum Segment::Kind;
    const auto require = [&](bool holds, std::string_view problem) {
        if (!holds) throw std::invalid_argument{fmt::format("the route {:?} {:?} {}", method, pattern, problem)};
    };
    require(detail::isToken(method) && std::ranges::none_of(method, [](char c) { return c >= 'a' && c <= 'z'; }),
            "needs a method in capitals, such as GET");
    require(pattern.starts_with('/') && !pattern.contains('?'), "must be a path, beginning with / and without a query");
    require(handler != nullptr, "has no handler");

    Route route{std::string{method}, {}, std::move(handler)};
    std::set<std::string_view> names;
    for (const auto part : std::views::split(pattern, '/') | std::views::drop(1)) {
        require(route.segments.empty() || route.segments.back().kind != Rest, "goes on after a {name...}");
        std::string_view text{part.begin(), part.end()};
        Segment::Kind kind = Text;
        if (text.starts_with('{') && text.ends_with('}')) {
            kind = text.ends_with("...}") ? Rest : Parameter;
            text = text.substr(1, text.size() - (kind == Rest ? 5 : 2));
            require(detail::isToken(text) && names.insert(text).second, "needs a name of its own for each parameter");
        }
        require(text.find_first_of("{}") == std::string_view::npos, "has a parameter that is not a whole segment");
        route.segments.push_back({kind, std::string{text}});
    }

    const auto same = [](const Segment& left, const Segment& right) {
        return left.kind == right.kind && (left.kind != Text || left.text == right.text);
    };
    require(std::ranges::none_of(routes_,
                                 [&](const Route& other) {
                                     return other.method == method &&
                                            std::ranges::equal(other.segments, route.segments, same);
                                 }),
            "is there already");
    const auto place = std::ranges::find_if(routes_, [&](const Route& other) {
        if (std::ranges::equal(other.segments, route.segments, same)) return method == "HEAD"; // ahead of GET
        return std::ranges::lexicographical_compare(route.segments, other.segments, {}, &Segment::kind, &Segment::kind);
    });
    routes_.insert(place, std::move(route));
    return *this;
}

bool HttpRouter::Route::matches(std::span<const std::string_view> path) const noexcept {
    if (path.size() < segments.size()) return false;
    for (std::size_t i = 0; i < segments.size(); ++i) {
        if (segments[i].kind == Segment::Kind::Rest) return true;
        if (segments[i].kind == Segment::Kind::Text ? segments[i].text != path[i] : path[i].empty()) return false;
    }
    return path.size() == segments.size();
}

const HttpHandler* HttpRouter::find(std::string_view method, std::span<const std::string_view> path,
                                    std::vector<HttpField>& params) const {
    for (const Route& route : routes_) {
        if ((route.method != method && (method != "HEAD" || route.method != "GET")) || !route.matches(path)) continue;
        for (std::size_t i = 0; const auto& [kind, name] : route.segments) {
            const std::string_view value = path[i++];
            if (kind == Segment::Kind::Parameter) params.push_back({name, value});
            if (kind == Segment::Kind::Rest) params.push_back({name, {value.begin(), path.back().end()}});
        }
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
