#pragma once

#include <pinwheel/core/result.hpp>
#include <pinwheel/net/http_error.hpp>

namespace pinwheel::detail {

[[nodiscard]] std::unexpected<std::error_code> httpFailure(HttpError error) noexcept;
/// `HttpError::UpgradeRefused`, with the status as its `value()`.
[[nodiscard]] std::unexpected<std::error_code> upgradeRefusedWith(int status) noexcept;

/// The same error, of which `requestWasSent` is false.
[[nodiscard]] std::error_code markUnsent(std::error_code error);
/// The opposite. A body's source may fail with the error of another request, which was not sent.
[[nodiscard]] std::error_code markSent(std::error_code error) noexcept;

} // namespace pinwheel::detail
