#pragma once

#include <pinwheel/shard/detail/observe/metric.hpp>

#include <mutex>

namespace pinwheel::detail {

/// The users' metrics of one runtime. Any thread.
class MetricRegistry {
public:
    /// Throws `std::invalid_argument` unless it can stand on one page with the others.
    void add(const std::shared_ptr<const Metric>& metric);
    /// Those of one name together.
    [[nodiscard]] std::vector<std::shared_ptr<const Metric>> living();

private:
    std::mutex mutex_;
    std::multimap<std::string, std::weak_ptr<const Metric>> metrics_;
};

} // namespace pinwheel::detail
