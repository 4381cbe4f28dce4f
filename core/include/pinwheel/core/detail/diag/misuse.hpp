#pragma once

#include <string_view>

namespace pinwheel::detail {

/// Stops the program with the sentence "`what` `problem`", and the names of the calling fiber and thread.
[[noreturn, gnu::cold]] void misuse(std::string_view what, std::string_view problem) noexcept;

/// As `misuse`, for a call on the wrong kind of thread. `which` completes "a thread that", as "has no reactor" does.
[[noreturn, gnu::cold]] void refuseOnThisThread(const char* what, const char* which) noexcept;

[[noreturn, gnu::cold]] void refuseWithoutReactor(const char* what) noexcept;

/// For a call that may wait, made where nothing may.
[[noreturn, gnu::cold]] void refuseToWait(const char* what) noexcept;

} // namespace pinwheel::detail
