#pragma once

#include <pinwheel/core/result.hpp>

#include <system_error>

namespace pinwheel::detail {

/// Gives the first error in this thread's OpenSSL queue, and empties the queue.
[[nodiscard]] std::error_code takeTlsError() noexcept;
/// An OpenSSL call's 1 for success, or else its error.
[[nodiscard]] Result<void> checkedTls(long returned) noexcept;
/// Throws OpenSSL's pending error unless a call gave 1, its value for success.
void requireTls(long returned, const char* problem);
/// Whether `error` is OpenSSL's, and not the socket's or a deadline's.
[[nodiscard]] bool isTlsError(std::error_code error) noexcept;
/// The error for one of OpenSSL's `X509_V_ERR_...`.
[[nodiscard]] std::error_code certificateError(long code) noexcept;

} // namespace pinwheel::detail
