#pragma once

#include <system_error>

namespace pinwheel::detail {

/// The error for one of `getaddrinfo`'s codes, but for `EAI_SYSTEM`.
[[nodiscard]] std::error_code resolverError(int code);

} // namespace pinwheel::detail
