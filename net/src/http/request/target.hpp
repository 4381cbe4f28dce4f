#pragma once

#include "http/refusal.hpp"

#include <pinwheel/net/detail/http/request_head.hpp>

namespace pinwheel::detail {

/// Derives the decoded path, its segments and the query from `head.target`. If the target is a whole URL, its host
/// takes the place of the `Host` header. Call it once for each request, when the method and the headers are there.
[[nodiscard]] Refusable<> parseTarget(RequestHead& head);

/// The part of the target that the parameter was decoded from.
[[nodiscard]] std::string_view rawTextOf(const PathParameter& parameter, const RequestHead& head) noexcept;

} // namespace pinwheel::detail
