#pragma once

// Figures of your own, kept for each shard and shown at the admin endpoint's /metrics with a `shard` label.
//
// Any thread may make and copy one, and it is shown until its last copy goes. A name or label that Prometheus would
// refuse, or that is taken, throws `std::invalid_argument`. An update is a plain store: it never waits, and any code on
// a shard of that runtime may make it.

#include <pinwheel/shard/detail/observe/metric.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <algorithm>
#include <cmath>

namespace pinwheel {

/// Names and values that tell apart the metrics of one name.
using MetricLabels = std::map<std::string, std::string>;

/// A total that only grows. Its name must end in `_total`.
class CounterMetric {
public:
    CounterMetric(const Runtime& runtime, std::string name, std::string help, MetricLabels labels = {})
        : metric_{detail::registerMetric(
              runtime, {detail::Metric::Kind::Counter, std::move(name), std::move(help), std::move(labels)})} {}

    void add(double amount = 1) const noexcept {
        if (amount < 0 || std::isnan(amount))
            detail::misuse("CounterMetric::add", "was given an amount that is negative or not a number");
        metric_->value(metric_->callingShard()).add(amount);
    }

private:
    std::shared_ptr<detail::Metric> metric_;
};

/// A value that goes up and down.
class GaugeMetric {
public:
    GaugeMetric(const Runtime& runtime, std::string name, std::string help, MetricLabels labels = {})
        : metric_{detail::registerMetric(
              runtime, {detail::Metric::Kind::Gauge, std::move(name), std::move(help), std::move(labels)})} {}

    void set(double value) const noexcept { metric_->value(metric_->callingShard()).set(value); }
    void add(double amount) const noexcept { metric_->value(metric_->callingShard()).add(amount); }

private:
    std::shared_ptr<detail::Metric> metric_;
};

/// Counts values by size. `bounds` are finite and rising; each bucket includes its bound. NaN is left out.
class HistogramMetric {
public:
    HistogramMetric(const Runtime& runtime, std::string name, std::string help, std::vector<double> bounds,
                    MetricLabels labels = {})
        : metric_{detail::registerMetric(runtime, {detail::Metric::Kind::Histogram, std::move(name), std::move(help),
                                                   std::move(labels), std::move(bounds)})} {}

    void observe(double value) const noexcept {
        if (std::isnan(value)) return;
        const std::vector<double>& bounds = metric_->bounds;
        const auto bucket = static_cast<std::size_t>(std::ranges::lower_bound(bounds, value) - bounds.begin());
        const unsigned shard = metric_->callingShard();
        metric_->value(shard).add(value);
        metric_->bucket(shard, bucket).add(1);
    }

private:
    std::shared_ptr<detail::Metric> metric_;
};

} // namespace pinwheel
