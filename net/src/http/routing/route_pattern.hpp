#pragma once

#include <pinwheel/net/detail/http/request_head.hpp>

#include <cstdint>
#include <expected>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

/// The segments of a request's path that a router has to match: all of them, or those after a mount's prefix. They lie
/// in one string, since a `{name...}` is one view of several.
struct PathView {
    std::span<const std::string_view> segments;
    std::size_t start = 0; ///< The index of the first among all the segments of the request.
};

/// The path of a route, such as "/users/{id}", taken apart.
class RoutePattern {
public:
    struct Segment {
        enum class Kind : std::uint8_t { Text, Parameter, Rest };
        Kind kind;
        std::string text; ///< For a parameter, its name.
    };

    /// The error completes a sentence about the pattern.
    [[nodiscard]] static std::expected<RoutePattern, std::string_view> parse(std::string_view text);

    [[nodiscard]] std::span<const Segment> segments() const noexcept { return segments_; }
    /// The pattern must match `path`, or the start of it.
    void appendParams(PathView path, std::vector<PathParameter>& params) const;

private:
    std::vector<Segment> segments_;
};

} // namespace pinwheel::detail
