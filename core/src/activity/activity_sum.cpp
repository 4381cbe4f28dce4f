#include <pinwheel/core/detail/activity/activity_sum.hpp>

#include <algorithm>
#include <utility>

namespace pinwheel::detail {

void ActivitySum::add(std::span<const ReactorStats::Activity> activities) {
    for (const ReactorStats::Activity& activity : activities) add(activity.name, activity.busy);
}

void ActivitySum::subtract(std::span<const ReactorStats::Activity> activities) {
    for (const ReactorStats::Activity& activity : activities) add(activity.name, -activity.busy);
}

std::vector<ReactorStats::Activity> ActivitySum::list(Duration total) const {
    std::vector<ReactorStats::Activity> activities;
    for (const auto& [name, busy] : busy_) {
        if (busy > Duration::zero()) activities.push_back({.name = std::string{name}, .busy = busy, .total = total});
    }
    const auto rank = [](const ReactorStats::Activity& each) {
        return std::pair{-each.busy, std::string_view{each.name}};
    };
    std::ranges::sort(activities, {}, rank);
    return activities;
}

} // namespace pinwheel::detail
