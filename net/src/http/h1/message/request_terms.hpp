#pragma once

#include "http/refusal.hpp"

#include <pinwheel/net/detail/http/request_head.hpp>

namespace pinwheel::detail {

/// What the headers of an HTTP/1 request ask of its connection.
struct RequestTerms {
    bool isChunked = false;
    bool keepAlive = false;
    bool expectsContinue = false;
};

inline constexpr auto ambiguousLength = refused(400, "the body's length is malformed or ambiguous");

/// Judges the headers in one pass: by the rules of every version, and by those of RFC 9112 for `Connection` and
/// `Transfer-Encoding`. Any `Content-Length` must be known to be valid.
[[nodiscard]] Refusable<RequestTerms> applyHeaderRules(RequestHead& head) noexcept;

} // namespace pinwheel::detail
