#pragma once

#include <pinwheel/shard/detail/observe/metric.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// The user's metrics of one runtime. The registry does not own them: each is listed until its last handle goes. Any
/// thread.
class MetricRegistry {
public:
    /// Throws `std::invalid_argument` if Prometheus would refuse the metric, alone or beside the others.
    void add(const std::shared_ptr<const Metric>& metric);
    /// Metrics of one name are next to each other.
    [[nodiscard]] std::vector<std::shared_ptr<const Metric>> all();

private:
    std::mutex mutex_;
    std::multimap<std::string, std::weak_ptr<const Metric>> metrics_;
};

} // namespace pinwheel::detail
