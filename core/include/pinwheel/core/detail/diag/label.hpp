#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <typeinfo>

namespace pinwheel::detail {

enum class WorkKind : std::uint8_t { Fiber, Task, Timer, Idler, Post };

/// Says what a reactor is running, for diagnostics: by name if it has one, else by the type of its code.
struct Label {
    WorkKind kind;
    const char* name = nullptr;
    const std::type_info* type = nullptr;

    [[nodiscard]] std::string text() const;
    /// Such as `fiber "acceptor"`.
    [[nodiscard]] std::string describe() const;
};

template <WorkKind Kind, typename Code>
inline constexpr Label labelOf{Kind, nullptr, &typeid(Code)};

} // namespace pinwheel::detail
