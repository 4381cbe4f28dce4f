#pragma once

#include "http/refusal.hpp"

#include <pinwheel/net/detail/http/request_head.hpp>

namespace pinwheel::detail {

/// What the headers of an HTTP/1 request ask of its connection.
struct RequestTerms {
    bool keepAlive = false;
    bool expectsContinue = false;
};

/// Judges the headers in one pass: by the rules of every version, and by those of RFC 9112 for `Connection` and
/// `Transfer-Encoding`. Sets the length of the body.
[[nodiscard]] Refusable<RequestTerms> applyHeaderRules(RequestHead& head) noexcept;

} // namespace pinwheel::detail
