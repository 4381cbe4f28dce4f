#pragma once

#include <string_view>

namespace pinwheel::detail {

/// Why a request is refused. A status of zero means that it is not.
struct Refusal {
    int status = 0;
    std::string_view reason;
};

inline constexpr Refusal bodyTooLarge{413, "the body is too large"};

} // namespace pinwheel::detail
