#pragma once

#include <expected>
#include <string_view>

namespace pinwheel::detail {

/// Why a request is refused.
struct Refusal {
    int status = 0;
    std::string_view reason;
};

/// The result of a step that may refuse the request.
template <typename T = void>
using Refusable = std::expected<T, Refusal>;

[[nodiscard]] constexpr std::unexpected<Refusal> refused(int status, std::string_view reason) noexcept {
    return std::unexpected{Refusal{status, reason}};
}

} // namespace pinwheel::detail
