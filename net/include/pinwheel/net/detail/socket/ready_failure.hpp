#pragma once

#include <pinwheel/core/detail/host.hpp>

namespace pinwheel::detail {

/// For a `try...` call that fails before it asks the kernel. An error is an answer, so the source counts as ready, and
/// a task that has been given one runs again.
template <typename Code>
[[nodiscard]] std::unexpected<std::error_code> readyFailure(Code code) noexcept {
    noteReady();
    return failure(code);
}

} // namespace pinwheel::detail
