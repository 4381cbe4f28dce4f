#include "http/routing/route_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <set>

namespace pinwheel::detail {

ActivityId Route::internName() const noexcept {
    std::array<char, maxActivityNameBytes> name;
    const std::string_view methodName = method == anyMethod ? "*" : std::string_view{method};
    const char* end = fmt::format_to_n(name.data(), name.size(), "{} {}", methodName, wholePattern).out;
    return internActivity(ActivityKind::Handler, {name.data(), end});
}

std::size_t RouteTree::SegmentHash::operator()(std::string_view segment) const noexcept {
    std::uint32_t hash = 2166136261U;
    for (const char letter : segment) hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
    return hash;
}

bool RouteTree::Node::isEmpty() const noexcept {
    return textChildren.empty() && !parameterChild && !restChild && routes.empty() && !mount;
}

const Route* RouteTree::Node::routeWith(std::string_view method) const noexcept {
    for (const Route& route : routes) {
        if (route.method == method) return &route;
    }
    return nullptr;
}

const Route* RouteTree::Node::routeThatServes(std::string_view method) const noexcept {
    const Route* route = routeWith(method);
    if (route == nullptr && method == "HEAD") route = routeWith("GET");
    return route != nullptr ? route : routeWith(Route::anyMethod);
}

// ---- Adding

std::expected<void, std::string_view> RouteTree::add(Route route) {
    Node* node = nodeFor(route.pattern);
    if (node == nullptr) return std::unexpected{"lies in the prefix of a mount; add it to the mounted router"};
    if (node->routeWith(route.method) != nullptr) return std::unexpected{"is there already"};
    node->routes.push_back(std::move(route));
    return {};
}

std::expected<void, std::string_view> RouteTree::mount(RoutePattern prefix, HttpRouter router) {
    if (prefix.segments().empty()) {
        if (rootMount_) return std::unexpected{"is there already"};
        rootMount_ = Mount{std::move(prefix), std::move(router)};
        return {};
    }
    if (prefix.segments().back().kind == RoutePattern::Segment::Kind::Rest)
        return std::unexpected{"cannot have a {name...}, since it takes all the rest anyway"};
    Node* node = nodeFor(prefix);
    if (node == nullptr) return std::unexpected{"lies in the prefix of another; mount it on that one's router"};
    if (!node->isEmpty()) return std::unexpected{"would hide what is there already; add that to the mounted router"};
    node->mount = Mount{std::move(prefix), std::move(router)};
    return {};
}

RouteTree::Node* RouteTree::nodeFor(const RoutePattern& pattern) {
    NodeIndex index = 0;
    for (const RoutePattern::Segment& segment : pattern.segments()) {
        index = childFor(index, segment);
        if (nodes_[index].mount) return nullptr;
    }
    return &nodes_[index];
}

RouteTree::NodeIndex RouteTree::childFor(NodeIndex parent, const RoutePattern::Segment& segment) {
    using enum RoutePattern::Segment::Kind;
    // The new node comes first, so that no link is left without one if memory runs out.
    const NodeIndex unused = nodes_.size();
    nodes_.emplace_back();

    Node& node = nodes_[parent];
    NodeIndex child = unused;
    if (segment.kind == Text) {
        child = node.textChildren.try_emplace(segment.text, unused).first->second;
    } else {
        std::optional<NodeIndex>& link = segment.kind == Parameter ? node.parameterChild : node.restChild;
        if (!link) link = unused;
        child = *link;
    }
    if (child != unused) nodes_.pop_back();
    return child;
}

// ---- Finding

template <std::predicate<const RouteTree::Node&> F>
bool RouteTree::visitMatches(const Node& node, std::span<const std::string_view> segments, F& visit) const {
    if (segments.empty() || node.mount) return visit(node);

    const std::string_view segment = segments.front();
    const std::span<const std::string_view> rest = segments.subspan(1);
    const auto text = node.textChildren.find(segment);
    if (text != node.textChildren.end() && visitMatches(nodes_[text->second], rest, visit)) return true;
    if (node.parameterChild && !segment.empty() && visitMatches(nodes_[*node.parameterChild], rest, visit)) return true;
    return node.restChild && visit(nodes_[*node.restChild]);
}

void RouteTree::find(std::string_view method, const PathView& path, RouteMatch& match,
                     std::vector<PathParameter>& params) const {
    for (const HttpRouter::Middleware& each : middleware_) match.middleware.push_back(&each);
    if (path.segments.empty()) return;

    const auto takeIfItServes = [&](const Node& node) {
        if (node.mount) {
            node.mount->find(method, path, match, params);
            return true;
        }
        match.route = node.routeThatServes(method);
        if (match.route != nullptr) match.route->pattern.appendParams(path, params);
        return match.route != nullptr;
    };
    const bool isTaken = visitMatches(nodes_.front(), path.segments, takeIfItServes);
    if (isTaken) return;

    match.allowedMethods = methodsFor(path);
    if (match.allowedMethods.empty() && rootMount_) rootMount_->find(method, path, match, params);
}

void RouteTree::Mount::find(std::string_view method, PathView path, RouteMatch& match,
                            std::vector<PathParameter>& params) const {
    prefix.appendParams(path, params);
    const RouteTree* tree = of(router);
    if (tree == nullptr) return;

    const std::size_t length = prefix.segments().size();
    PathView inner{path.segments.subspan(length), path.start + length};
    static constexpr std::array<std::string_view, 1> segmentsOfRoot{""};
    if (inner.segments.empty()) inner.segments = segmentsOfRoot;
    tree->find(method, inner, match, params);
}

template <typename Tree, typename F>
void RouteTree::visitRoutes(Tree& tree, const F& visit) {
    const auto visitMount = [&](auto& mount) {
        if (mount && mount->router.tree_) visitRoutes<Tree>(*mount->router.tree_, visit);
    };
    for (auto& node : tree.nodes_) {
        for (auto& route : node.routes) visit(route);
        visitMount(node.mount);
    }
    visitMount(tree.rootMount_);
}

void RouteTree::forEachRoute(const std::function<void(const Route&)>& visit) const { visitRoutes(*this, visit); }

void RouteTree::prefixPatternsWith(std::string_view prefix) {
    visitRoutes(*this, [prefix](Route& route) {
        route.wholePattern.insert(0, prefix);
        route.cachedActivity.forget();
    });
}

std::string RouteTree::methodsFor(PathView path) const {
    std::set<std::string_view> methods;
    const auto collect = [&](const Node& node) {
        for (const Route& route : node.routes) methods.insert(route.method);
        return false;
    };
    visitMatches(nodes_.front(), path.segments, collect);
    if (methods.contains("GET")) methods.insert("HEAD");
    return fmt::format("{}", fmt::join(methods, ", "));
}

} // namespace pinwheel::detail
