#pragma once

#include <pinwheel/core/stats.hpp>

#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

/// Adds up busy times by the name of their activity. The names must outlive it.
class ActivitySum {
public:
    void add(std::string_view name, Duration busy) { busy_[name] += busy; }
    void add(std::span<const ReactorStats::Activity> activities);
    void subtract(std::span<const ReactorStats::Activity> activities);

    /// Those that have any time, the busiest first, as shares of `total`.
    [[nodiscard]] std::vector<ReactorStats::Activity> list(Duration total) const;

private:
    std::map<std::string_view, Duration> busy_;
};

} // namespace pinwheel::detail
