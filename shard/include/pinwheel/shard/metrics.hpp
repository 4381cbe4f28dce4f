#pragma once

// Figures of your own, kept for each shard and shown at the admin endpoint's /metrics with a `shard` label.
//
// Any thread may make and copy a metric, and it is shown until its last copy goes. A name or label that Prometheus
// would refuse, or that is taken, throws `std::invalid_argument`. An update is a plain store: it never waits, and any
// code on a shard of that runtime may make it.

#include <pinwheel/shard/detail/observe/metric.hpp>
#include <pinwheel/shard/runtime.hpp>

#include <algorithm>
#include <cmath>

namespace pinwheel {

/// Names and values that tell apart the metrics of one name.
using MetricLabels = std::map<std::string, std::string>;

/// A total that only grows. Each shard has its own, and /metrics shows them with a `shard` label.
///
///     CounterMetric hits{runtime, "cache_hits_total", "Lookups that were found.", {{"table", "users"}}};
///     hits.add(); // on any shard
class CounterMetric {
public:
    /// The counter is shown until its last copy goes. Throws `std::invalid_argument` if the name does not end in
    /// `_total`, is taken with the same labels, or is one that Prometheus would refuse. Any thread.
    CounterMetric(const Runtime& runtime, std::string name, std::string help, MetricLabels labels = {})
        : metric_{detail::registerMetric(
              runtime, {detail::Metric::Kind::Counter, std::move(name), std::move(help), std::move(labels)})} {}

    /// Adds to the calling shard's total. A negative amount or NaN stops the program. Never waits; the runtime's shards
    /// only.
    void add(double amount = 1) const noexcept {
        if (amount < 0 || std::isnan(amount))
            detail::misuse("CounterMetric::add", "was given an amount that is negative or not a number");
        metric_->value(metric_->callingShard()).add(amount);
    }

private:
    std::shared_ptr<detail::Metric> metric_;
};

/// A value that goes up and down. Each shard has its own, which starts at zero.
class GaugeMetric {
public:
    /// As CounterMetric's constructor, but the name must not end in `_total`.
    GaugeMetric(const Runtime& runtime, std::string name, std::string help, MetricLabels labels = {})
        : metric_{detail::registerMetric(
              runtime, {detail::Metric::Kind::Gauge, std::move(name), std::move(help), std::move(labels)})} {}

    /// Replaces the calling shard's value. Never waits; the runtime's shards only.
    void set(double value) const noexcept { metric_->value(metric_->callingShard()).set(value); }
    /// Changes the calling shard's value by `amount`, which may be negative. Never waits; the runtime's shards only.
    void add(double amount) const noexcept { metric_->value(metric_->callingShard()).add(amount); }

private:
    std::shared_ptr<detail::Metric> metric_;
};

/// Counts values by size, for each shard. Each bucket includes its bound, and a last one takes all larger values.
///
///     HistogramMetric sizes{runtime, "reply_bytes", "The sizes of replies.", {100, 1000, 10000}};
///     sizes.observe(512); // on any shard
class HistogramMetric {
public:
    /// As GaugeMetric's constructor. It also throws unless `bounds` are finite and rising.
    HistogramMetric(const Runtime& runtime, std::string name, std::string help, std::vector<double> bounds,
                    MetricLabels labels = {})
        : metric_{detail::registerMetric(runtime, {detail::Metric::Kind::Histogram, std::move(name), std::move(help),
                                                   std::move(labels), std::move(bounds)})} {}

    /// Counts `value` for the calling shard, unless it is NaN. Never waits; the runtime's shards only.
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
