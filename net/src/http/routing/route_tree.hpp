#pragma once

#include "http/routing/route_pattern.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/net/http_router.hpp>

#include <concepts>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace pinwheel::detail {

struct Route {
    static constexpr std::string_view anyMethod = "";

    std::string method;
    RoutePattern pattern;
    HttpHandler handler;
    RouteOptions options;
    std::string wholePattern; ///< As the user wrote it, after the prefixes of its mounts.
    CachedActivity cachedActivity = {};

    /// Named by the method and the whole pattern. Only a route that gets a request uses up a name.
    [[nodiscard]] ActivityId activity() const noexcept {
        return cachedActivity.get([this] { return internName(); });
    }

private:
    [[nodiscard, gnu::cold]] ActivityId internName() const noexcept;
};

/// What a router has for one request. It points into the router.
struct RouteMatch {
    std::vector<const HttpRouter::Middleware*> middleware; ///< The outermost first.
    const Route* route = nullptr;
    std::string allowedMethods; ///< With no route: those that the path has routes for, as the value of `Allow`.

    void clear() noexcept {
        middleware.clear();
        route = nullptr;
        allowedMethods.clear();
    }
};

/// The inside of an HttpRouter. Trying each route in turn would take longer with every route. So the patterns share a
/// tree with one level for each segment, and a request visits only the nodes that its path matches.
class RouteTree {
public:
    /// Null for a router that has nothing.
    [[nodiscard]] static const RouteTree* of(const HttpRouter& router) noexcept { return router.tree_.get(); }

    // The error of each completes a sentence about what was to be added.
    [[nodiscard]] std::expected<void, std::string_view> add(Route route);
    /// An empty prefix is the root.
    [[nodiscard]] std::expected<void, std::string_view> mount(RoutePattern prefix, HttpRouter router);

    /// For a tree that is about to be mounted. It changes what its routes are called, and not what they match.
    void prefixPatternsWith(std::string_view prefix);

    void use(HttpRouter::Middleware middleware) { middleware_.push_back(std::move(middleware)); }

    /// Adds to `match` and to `params`. A path of no segments, as in `OPTIONS *`, gets only the middleware.
    void find(std::string_view method, const PathView& path, RouteMatch& match,
              std::vector<PathParameter>& params) const;

    /// Calls `visit` with each route, those of the mounts too.
    void forEachRoute(const std::function<void(const Route&)>& visit) const;

private:
    using NodeIndex = std::size_t;

    /// FNV-1a, which for a short segment is quicker than `std::hash`. No client chooses the keys.
    struct SegmentHash {
        using is_transparent = void;
        [[nodiscard]] std::size_t operator()(std::string_view segment) const noexcept;
    };
    struct Mount {
        RoutePattern prefix;
        HttpRouter router;

        void find(std::string_view method, PathView path, RouteMatch& match, std::vector<PathParameter>& params) const;
    };
    /// A node that has a mount has nothing else.
    struct Node {
        std::unordered_map<std::string, NodeIndex, SegmentHash, std::equal_to<>> textChildren;
        std::optional<NodeIndex> parameterChild;
        std::optional<NodeIndex> restChild;
        std::vector<Route> routes; ///< Those whose pattern ends here, one for each method.
        std::optional<Mount> mount;

        [[nodiscard]] bool isEmpty() const noexcept;
        [[nodiscard]] const Route* routeWith(std::string_view method) const noexcept;
        [[nodiscard]] const Route* routeThatServes(std::string_view method) const noexcept;
    };

    /// `Tree` is const or not, and the routes that `visit` gets are likewise.
    template <typename Tree, typename F>
    static void visitRoutes(Tree& tree, const F& visit);

    /// Makes the nodes that are missing. Null if a mount is in the way.
    [[nodiscard]] Node* nodeFor(const RoutePattern& pattern);
    [[nodiscard]] NodeIndex childFor(NodeIndex parent, const RoutePattern::Segment& segment);

    /// Shows `visit` each node at or below `node` that matches `segments`, the most specific first, until it gives
    /// true.
    template <std::predicate<const Node&> F>
    bool visitMatches(const Node& node, std::span<const std::string_view> segments, F& visit) const;
    [[nodiscard]] std::string methodsFor(PathView path) const;

    std::vector<Node> nodes_{1}; ///< The first is the root.
    std::vector<HttpRouter::Middleware> middleware_;
    std::optional<Mount> rootMount_;
};

} // namespace pinwheel::detail
