#pragma once

// The dates in headers, of RFC 9110, section 5.6.7.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace pinwheel::detail {

/// Such as "Sun, 06 Nov 1994 08:49:37 GMT". The year must be from 0 to 9999.
[[nodiscard]] std::string formatHttpDate(std::chrono::sys_seconds time);

/// The value of a response's `Date`, in that form. Each thread formats it at most once a second. The view is valid
/// until this thread's next call.
[[nodiscard]] std::string_view currentHttpDate();

/// Takes that form, and the two obsolete ones: "Sunday, 06-Nov-94 08:49:37 GMT" and "Sun Nov  6 08:49:37 1994". A year
/// of two digits is the latest that is at most 50 years after `now`. None unless all of the text is one real date.
[[nodiscard]] std::optional<std::chrono::sys_seconds> parseHttpDate(std::string_view text,
                                                                    std::chrono::sys_seconds now) noexcept;

} // namespace pinwheel::detail
