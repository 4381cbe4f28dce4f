#pragma once

#include "support.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <span>

namespace pinwheel::test {

/// What the calling code's time counts for.
[[nodiscard]] inline std::string activityNow() { return nameOf(detail::currentActivity()); }

[[nodiscard]] inline Duration busyOf(std::span<const ReactorStats::Activity> activities, std::string_view name) {
    const auto found = std::ranges::find(activities, name, &ReactorStats::Activity::name);
    return found != activities.end() ? found->busy : Duration::zero();
}

[[nodiscard]] inline Duration busyOfAll(std::span<const ReactorStats::Activity> activities) {
    Duration sum{};
    for (const ReactorStats::Activity& activity : activities) sum += activity.busy;
    return sum;
}

} // namespace pinwheel::test
