#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <typeinfo>

namespace pinwheel::detail {

enum class Activity : std::uint8_t { Fiber, Task, Timer, Idler, Post };

/// Says what a reactor is running, for diagnostics: by name if it has one, else by the type of its code.
struct Label {
    Activity activity;
    const char* name = nullptr;
    const std::type_info* type = nullptr;

    [[nodiscard]] std::string text() const;
    /// Such as `fiber "acceptor"`.
    [[nodiscard]] std::string describe() const;
};

template <Activity Kind, typename Code>
inline constexpr Label labelOf{Kind, nullptr, &typeid(Code)};

/// Escapes control characters and invalid UTF-8, so that `text` stays text on one line of a terminal or a log.
[[nodiscard]] std::string printable(std::string_view text);

} // namespace pinwheel::detail
