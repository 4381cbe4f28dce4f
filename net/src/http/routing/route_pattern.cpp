#include "http/routing/route_pattern.hpp"

#include "http/syntax.hpp"

#include <ranges>
#include <set>

namespace pinwheel::detail {

std::expected<RoutePattern, std::string_view> RoutePattern::parse(std::string_view text) {
    using enum Segment::Kind;
    if (!text.starts_with('/') || text.contains('?'))
        return std::unexpected{"must be a path, beginning with / and without a query"};

    RoutePattern pattern;
    std::set<std::string_view> names;
    for (const auto part : std::views::split(text, '/') | std::views::drop(1)) {
        if (!pattern.segments_.empty() && pattern.segments_.back().kind == Rest)
            return std::unexpected{"goes on after a {name...}"};
        std::string_view segment{part.begin(), part.end()};
        Segment::Kind kind = Text;
        if (segment.starts_with('{') && segment.ends_with('}')) {
            constexpr std::string_view ellipsis = "...";
            segment = segment.substr(1, segment.size() - 2);
            kind = segment.ends_with(ellipsis) ? Rest : Parameter;
            if (kind == Rest) segment.remove_suffix(ellipsis.size());
            if (!isToken(segment) || names.contains(segment))
                return std::unexpected{"needs a name of its own for each parameter"};
            names.insert(segment);
        }
        if (segment.contains('{') || segment.contains('}'))
            return std::unexpected{"has a parameter that is not a whole segment"};
        pattern.segments_.push_back({kind, std::string{segment}});
    }
    return pattern;
}

void RoutePattern::appendParams(PathView path, std::vector<PathParameter>& params) const {
    for (std::size_t i = 0; i < segments_.size(); ++i) {
        const Segment& segment = segments_[i];
        if (segment.kind == Segment::Kind::Text) continue;
        const bool isRest = segment.kind == Segment::Kind::Rest;
        const std::string_view first = path.segments[i];
        const std::string_view last = isRest ? path.segments.back() : first;
        params.push_back({segment.text, {first.begin(), last.end()}, path.start + i, isRest});
    }
}

} // namespace pinwheel::detail
