#pragma once

#include "http/refusal.hpp"

#include <pinwheel/net/detail/http/request_head.hpp>

#include <optional>
#include <string_view>

namespace pinwheel::detail {

/// Removes a header's line from the start of `text`. Gives nothing if it is malformed, folded or without an end. A bare
/// line feed counts as an end.
[[nodiscard]] std::optional<HttpField> takeHeaderLine(std::string_view& text) noexcept;

/// Checks the syntax of a whole head, from the request line to the blank line, and fills in the method, the target, the
/// version and the headers with views of `text`. Each of its lines must end with CRLF.
[[nodiscard]] Refusable<> splitRequestHead(std::string_view text, RequestHead& head);

} // namespace pinwheel::detail
