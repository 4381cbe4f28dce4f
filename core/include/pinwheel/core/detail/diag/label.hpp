#pragma once

#include <pinwheel/core/detail/activity/activity_id.hpp>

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
    CachedActivity cachedActivity = {};

    /// What the code's time counts for, unless it inherits an activity.
    [[nodiscard]] ActivityId activity() const noexcept {
        return cachedActivity.get([this] { return intern(); });
    }
    [[nodiscard]] std::string text() const;
    /// Such as `fiber "acceptor"`.
    [[nodiscard]] std::string describe() const;

private:
    [[nodiscard, gnu::cold]] ActivityId intern() const noexcept;
};

template <WorkKind Kind, typename Code>
inline constexpr Label labelOf{Kind, nullptr, &typeid(Code)};

} // namespace pinwheel::detail
