#pragma once

namespace pinwheel::detail {

/// The base of a class whose objects others point at. Such an object can be neither copied nor moved.
struct NonCopyable {
    NonCopyable() = default;
    NonCopyable(const NonCopyable&) = delete;
    NonCopyable& operator=(const NonCopyable&) = delete;
};

} // namespace pinwheel::detail
