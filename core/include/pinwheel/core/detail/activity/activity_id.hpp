#pragma once

// An activity is a name under which busy time is reported. The process keeps each name once and for ever, and all else
// refers to it by a number. So no figure can outlive its name, and a switch or a message carries only two bytes.
//
// Names can come from requests, so each source of names has a quota, and what exceeds it counts as "other".
// No call here waits or needs memory, unless it says so; any thread.

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace pinwheel::detail {

/// Where a name comes from. A new fiber or task inherits an activity of the last two kinds.
enum class ActivityKind : std::uint8_t {
    Library,   ///< A name in Pinwheel's own source.
    Type,      ///< The mangled type of a function that has no name.
    FiberName, ///< From `spawn` or `setName`.
    Scope,     ///< From an ActivityScope.
    Handler,   ///< From a layer above, for the user's code that it calls.
};

/// How many names there can be of each kind.
inline constexpr std::array<std::size_t, 5> activityQuotas{32, 250, 250, 500, 1000};
/// The first number of each kind, and then the number of all.
inline constexpr auto activityBounds = [] {
    std::array<std::size_t, activityQuotas.size() + 1> bounds{};
    for (std::size_t kind = 0; kind < activityQuotas.size(); ++kind)
        bounds[kind + 1] = bounds[kind] + activityQuotas[kind];
    return bounds;
}();
inline constexpr std::size_t maxActivities = activityBounds.back();
/// A longer name is cut.
inline constexpr std::size_t maxActivityNameBytes = 200;

enum class ActivityId : std::uint16_t {
    Loop,   ///< The reactor's own work that has no other name.
    Timers, ///< Firing timers, without the callbacks of alarms.
};

[[nodiscard]] constexpr std::size_t indexOf(ActivityId activity) noexcept { return std::to_underlying(activity); }

[[nodiscard]] constexpr bool isInherited(ActivityId activity) noexcept {
    return indexOf(activity) >= activityBounds[std::to_underlying(ActivityKind::Scope)];
}

/// The same number for the same kind and name. Numbers of different kinds can have the same name.
[[nodiscard]] ActivityId internActivity(ActivityKind kind, std::string_view name) noexcept;
/// Needs memory. The result lasts for ever.
[[nodiscard]] const std::string& nameOf(ActivityId activity);

/// Remembers the activity of something that is constant, and that many threads share.
class CachedActivity {
public:
    CachedActivity() = default;
    /// A copy starts out empty.
    constexpr CachedActivity(const CachedActivity& /*other*/) noexcept {}
    CachedActivity& operator=(const CachedActivity&) = delete;

    /// Calls `intern` until there is an answer to remember.
    template <std::invocable F>
    [[nodiscard]] ActivityId get(F intern) const noexcept {
        ActivityId activity = activity_.load(std::memory_order_relaxed);
        if (activity == unknown) [[unlikely]] {
            activity = intern();
            set(activity);
        }
        return activity;
    }
    void set(ActivityId activity) const noexcept { activity_.store(activity, std::memory_order_relaxed); }
    void forget() noexcept { set(unknown); }

private:
    static constexpr ActivityId unknown = ActivityId::Loop; ///< Nothing that is cached belongs to the loop.

    mutable std::atomic<ActivityId> activity_ = unknown;
};

} // namespace pinwheel::detail
