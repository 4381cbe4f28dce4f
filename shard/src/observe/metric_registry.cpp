#include "observe/metric_registry.hpp"

#include "runtime/runtime_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace pinwheel::detail {
namespace {

bool isMetricName(std::string_view name) noexcept {
    constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return !name.empty() && name.find_first_not_of(allowed) == std::string_view::npos &&
           (name[0] < '0' || name[0] > '9') && !name.starts_with("__");
}

void requireOf(const Metric& metric, bool holds, std::string_view problem) {
    if (!holds) throw std::invalid_argument{fmt::format("the metric {:?} {}", metric.name, problem)};
}

void validate(const Metric& metric) {
    const std::string& name = metric.name;
    requireOf(metric, isMetricName(name) && !name.starts_with("pinwheel_"),
              "needs a name of letters, digits and _ that does not begin with a digit or pinwheel_");
    requireOf(metric, name.ends_with("_total") == (metric.kind == Metric::Kind::Counter),
              "must end in _total if, and only if, it is a counter");
    requireOf(metric, !name.ends_with("_sum") && !name.ends_with("_count") && !name.ends_with("_bucket"),
              "ends in _sum, _count or _bucket, which histograms add");
    for (const auto& [label, value] : metric.labels) {
        requireOf(metric, isMetricName(label) && label != "shard" && label != "le",
                  fmt::format("cannot have a label named {:?}", label));
    }
    requireOf(metric,
              std::ranges::all_of(metric.bounds, [](double bound) { return std::isfinite(bound); }) &&
                  std::ranges::adjacent_find(metric.bounds, std::greater_equal{}) == metric.bounds.end(),
              "needs finite, rising bounds");
}

} // namespace

void MetricRegistry::add(const std::shared_ptr<const Metric>& metric) {
    validate(*metric);
    const std::lock_guard lock{mutex_};
    auto [entry, end] = metrics_.equal_range(metric->name);
    while (entry != end) {
        if (const std::shared_ptr<const Metric> other = entry->second.lock()) {
            requireOf(*metric, other->kind == metric->kind && other->labels != metric->labels,
                      "is there already, with the same labels or as another kind");
            ++entry;
        } else {
            entry = metrics_.erase(entry);
        }
    }
    metrics_.emplace(metric->name, metric);
}

std::vector<std::shared_ptr<const Metric>> MetricRegistry::all() {
    std::vector<std::shared_ptr<const Metric>> living;
    const std::lock_guard lock{mutex_};
    std::erase_if(metrics_, [](const auto& entry) { return entry.second.expired(); });
    for (const auto& [name, metric] : metrics_) {
        if (auto alive = metric.lock()) living.push_back(std::move(alive));
    }
    return living;
}

std::shared_ptr<Metric> registerMetric(const Runtime& runtime, Metric metric) {
    RuntimeParts& parts = *partsOf(runtime);
    // To Prometheus, a label with an empty value is the same as no label.
    std::erase_if(metric.labels, [](const auto& label) { return label.second.empty(); });
    metric.runtime = parts.serial();
    constexpr std::size_t padding = 64 / sizeof(Metric::Cell);
    const std::size_t buckets = metric.bounds.size() + 1;
    metric.cellsPerShard = 1 + buckets + padding;
    metric.cells = std::make_unique<Metric::Cell[]>(metric.cellsPerShard * parts.shardCount());
    auto shared = std::make_shared<Metric>(std::move(metric));
    parts.metrics.add(shared);
    return shared;
}

} // namespace pinwheel::detail
