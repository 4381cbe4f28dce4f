#pragma once

// The conditional headers of a GET or a HEAD, of RFC 9110, section 13.

#include <pinwheel/net/http_field.hpp>

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// What tells one version of a file from another.
struct Validators {
    std::string entityTag; ///< A strong one, with its quotes.
    std::chrono::sys_seconds lastModified;
};

/// Whether a tag with "W/" before it can match.
enum class TagComparison : std::uint8_t { Strong, Weak };

/// Whether the value of `If-Match` or `If-None-Match` is "*", or names `entityTag`. A malformed element names nothing.
[[nodiscard]] bool listHasEntityTag(std::string_view list, std::string_view entityTag,
                                    TagComparison comparison) noexcept;

enum class Precondition : std::uint8_t {
    Holds,
    NotModified, ///< 304.
    Failed,      ///< 412.
};

/// Judges `If-Match`, `If-Unmodified-Since`, `If-None-Match` and `If-Modified-Since`. `now` is for `parseHttpDate`.
[[nodiscard]] Precondition evaluatePreconditions(std::span<const HttpField> headers, const Validators& file,
                                                 std::chrono::sys_seconds now) noexcept;

/// False if there is an `If-Range` that does not name this version, so that `Range` must be ignored.
[[nodiscard]] bool ifRangeHolds(std::span<const HttpField> headers, const Validators& file,
                                std::chrono::sys_seconds now) noexcept;

} // namespace pinwheel::detail
