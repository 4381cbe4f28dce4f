#pragma once

#include "http/refusal.hpp"

#include <pinwheel/net/http_request.hpp>

namespace pinwheel::detail {

/// What a request's headers ask of the server.
struct HeaderTerms {
    bool isChunked = false;
    bool keepAlive = false;
    bool expectsContinue = false;
};

/// Applies the rules of RFC 9110 and 9112 for `Host`, `Connection`, `Expect` and `Transfer-Encoding`, in one pass.
/// Several lines of one name count as one list. A `Content-Length`, which must be valid, is cut to one number if it
/// repeats that.
[[nodiscard]] Refusable<HeaderTerms> applyHeaderRules(std::span<HttpField> headers, bool isHttp11) noexcept;

} // namespace pinwheel::detail
