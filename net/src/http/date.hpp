#pragma once

#include <string_view>

namespace pinwheel::detail {

/// The value of a response's `Date`, such as "Sun, 06 Nov 1994 08:49:37 GMT". Each thread formats it at most once a
/// second. The view is valid until this thread's next call.
[[nodiscard]] std::string_view httpDate();

} // namespace pinwheel::detail
