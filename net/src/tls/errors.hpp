#pragma once

#include <system_error>

namespace pinwheel::detail {

/// Gives the first error in this thread's OpenSSL queue, and empties the queue.
[[nodiscard]] std::error_code takeTlsError() noexcept;
/// Whether `error` is OpenSSL's, and not the socket's or a deadline's.
[[nodiscard]] bool isTlsError(std::error_code error) noexcept;
/// The error for one of OpenSSL's `X509_V_ERR_...`.
[[nodiscard]] std::error_code certificateError(long code) noexcept;

} // namespace pinwheel::detail
