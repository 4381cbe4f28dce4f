#include "admin/prometheus.hpp"

#include "admin/prometheus_writer.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/format.h>

#include <functional>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

namespace pinwheel::detail {
namespace {

std::string numberOrEmpty(std::optional<unsigned> number) { return number ? std::to_string(*number) : ""; }

std::string shardLabels(const ShardUtilization& shard) {
    return fmt::format(R"(shard="{}",cpu="{}")", shard.shard, numberOrEmpty(shard.cpu));
}

std::string stateLabels(const ShardUtilization& shard, std::string_view state) {
    return fmt::format(R"({},state="{}")", shardLabels(shard), state);
}

double inSeconds(Duration duration) noexcept { return std::chrono::duration<double>{duration}.count(); }

/// Of all buckets but the last, which has none.
template <typename Histogram>
std::vector<double> boundsInSeconds() {
    std::vector<double> bounds(Histogram::bucketCount - 1);
    for (std::size_t bucket = 0; bucket < bounds.size(); ++bucket) bounds[bucket] = inSeconds(Histogram::bound(bucket));
    return bounds;
}

void writeDelays(PrometheusWriter& writer, std::string_view labels, const DelayHistogram& delays) {
    const std::vector<double> counts(delays.counts.begin(), delays.counts.end());
    const double sum = static_cast<double>(delays.sumNanoseconds) / 1e9;
    writer.writeHistogram(labels, boundsInSeconds<DelayHistogram>(), counts, sum);
}

void writeTimes(PrometheusWriter& writer, const Utilization& view) {
    writer.beginFamily("pinwheel_shard_seconds_total", "counter", "Time that the shard has spent in each state.");
    for (const ShardUtilization& shard : view.shards) {
        const ReactorStats& stats = shard.stats;
        writer.writeSample(stateLabels(shard, "busy"), stats.seconds(stats.busyCycles));
        writer.writeSample(stateLabels(shard, "spin"), stats.seconds(stats.spinCycles));
        writer.writeSample(stateLabels(shard, "sleep"), stats.seconds(stats.sleepCycles));
    }
    writer.beginFamily("pinwheel_shard_steal_seconds_total", "counter",
                       "Time in which the shard was runnable but the kernel ran something else.");
    for (const ShardUtilization& shard : view.shards) writer.writeSample(shardLabels(shard), inSeconds(shard.steal));
}

void writeLoopLatency(PrometheusWriter& writer, const Utilization& view) {
    writer.beginFamily("pinwheel_shard_loop_latency_seconds", "histogram",
                       "How long the turns of the shard's loop took, of those that did work.");
    const std::vector<double> bounds = boundsInSeconds<LoopLatency>();
    for (const ShardUtilization& shard : view.shards) {
        const LoopLatency& latency = shard.stats.loopLatency;
        const std::vector<double> counts(latency.counts.begin(), latency.counts.end());
        writer.writeHistogram(shardLabels(shard), bounds, counts, shard.stats.seconds(latency.sumCycles));
    }
}

void writeFileLatency(PrometheusWriter& writer, const Utilization& view) {
    writer.beginFamily("pinwheel_shard_file_latency_seconds", "histogram",
                       "How long file calls waited for the ring or a helper thread.");
    for (const ShardUtilization& shard : view.shards) writeDelays(writer, shardLabels(shard), shard.stats.fileLatency);
}

/// One group, activity or route on one shard.
template <typename Stats>
struct Labelled {
    std::string labels;
    const Stats& stats;
};

/// The result refers to `byShard`.
template <typename Stats>
std::vector<Labelled<Stats>> labelByName(const Utilization& view, const std::vector<std::vector<Stats>>& byShard,
                                         std::string_view label) {
    std::map<std::string_view, std::string> escaped; // escaping is slow, and the shards have much the same names
    std::vector<Labelled<Stats>> labelled;
    for (const ShardUtilization& shard : view.shards) {
        const std::string ofShard = shardLabels(shard);
        for (const Stats& stats : byShard[shard.shard]) {
            if (!escaped.contains(stats.name)) escaped.emplace(stats.name, escapeNameAsLabelValue(stats.name));
            labelled.push_back({fmt::format(R"({},{}="{}")", ofShard, label, escaped.at(stats.name)), stats});
        }
    }
    return labelled;
}

void writeActivities(PrometheusWriter& writer, const Utilization& view) {
    writer.beginFamily("pinwheel_shard_activity_busy_seconds_total", "counter",
                       "Time that the shard has spent on each activity.");
    for (const auto& [labels, activity] : labelByName(view, view.activitiesByShard, "activity"))
        writer.writeSample(labels, inSeconds(activity.busy));
}

void writeRoutes(PrometheusWriter& writer, const Utilization& view) {
    const auto routes = labelByName(view, view.routesByShard, "route");

    writer.beginFamily("pinwheel_shard_http_responses_total", "counter", "Responses of each HTTP route, by status.");
    for (const auto& [labels, route] : routes) {
        for (const auto& [status, count] : route.responses)
            writer.writeSample(fmt::format(R"({},status="{}")", labels, status), static_cast<double>(count));
    }

    writer.beginFamily("pinwheel_shard_http_latency_seconds", "histogram", "How long each HTTP route took to answer.");
    for (const auto& [labels, route] : routes) writeDelays(writer, labels, route.latency);
}

void writeGroups(PrometheusWriter& writer, const Utilization& view) {
    const auto groups = labelByName(view, view.groupsByShard, "group");

    writer.beginFamily("pinwheel_shard_group_shares", "gauge", "The shares of each scheduling group.");
    for (const auto& [labels, group] : groups) writer.writeSample(labels, group.shares);

    writer.beginFamily("pinwheel_shard_group_busy_seconds_total", "counter",
                       "Time that the shard has spent on the work of each scheduling group.");
    for (const auto& [labels, group] : groups) writer.writeSample(labels, inSeconds(group.busy));

    writer.beginFamily("pinwheel_shard_group_delay_seconds", "histogram",
                       "How long the work of each scheduling group was ready before it ran.");
    for (const auto& [labels, group] : groups) {
        const bool hasHadWork = group.busy != Duration::zero() || group.delay.count() != 0;
        if (!hasHadWork) continue; // a histogram is many series
        writeDelays(writer, labels, group.delay);
    }
}

/// `recordOf` finds, in a shard's figures, the record that `row` is about.
template <typename Record, std::invocable<const ShardUtilization&> RecordOf>
void writeStatistic(PrometheusWriter& writer, const Utilization& view, const Statistic<Record>& row,
                    RecordOf recordOf) {
    const std::string_view type = row.kind == StatisticKind::Counter ? "counter" : "gauge";
    writer.beginFamily(fmt::format("pinwheel_shard_{}", row.metricName), type, row.help);
    for (const ShardUtilization& shard : view.shards) {
        const Record& record = std::invoke(recordOf, shard);
        writer.writeSample(shardLabels(shard), static_cast<double>(record.*row.field));
    }
}

void writeStatistics(PrometheusWriter& writer, const Utilization& view) {
    for (const auto& row : reactorStatistics) writeStatistic(writer, view, row, &ShardUtilization::stats);
    for (const auto& row : shardStatistics) writeStatistic(writer, view, row, std::identity{});
}

void writeFiberStates(PrometheusWriter& writer, const Utilization& view) {
    writer.beginFamily("pinwheel_shard_fibers", "gauge", "Fibers in each state.");
    for (const ShardUtilization& shard : view.shards) {
        const FibersHistogram& fibers = shard.stats.fibersHistogram;
        writer.writeSample(stateLabels(shard, "running"), static_cast<double>(fibers[FiberState::Running]));
        writer.writeSample(stateLabels(shard, "runnable"), static_cast<double>(fibers[FiberState::Runnable]));
        writer.writeSample(stateLabels(shard, "waiting"), static_cast<double>(fibers[FiberState::Waiting]));
    }
}

void writePlacement(PrometheusWriter& writer, const Utilization& view) {
    writer.beginFamily("pinwheel_shard_info", "gauge", "Where the shard runs; always 1.");
    for (const ShardUtilization& shard : view.shards) {
        writer.writeSample(fmt::format(R"({},node="{}")", shardLabels(shard), numberOrEmpty(shard.node)), 1);
    }
}

std::string_view prometheusType(Metric::Kind kind) noexcept {
    switch (kind) {
    case Metric::Kind::Counter: return "counter";
    case Metric::Kind::Gauge: return "gauge";
    case Metric::Kind::Histogram: return "histogram";
    }
    std::unreachable();
}

void writeUsersMetric(PrometheusWriter& writer, const Metric& metric, unsigned shards) {
    writer.beginFamily(metric.name, prometheusType(metric.kind), metric.help);
    std::string usersLabels;
    for (const auto& [name, value] : metric.labels) {
        usersLabels += fmt::format(R"(,{}="{}")", name, escapeLabelValue(value));
    }
    for (unsigned shard = 0; shard < shards; ++shard) {
        const std::string labels = fmt::format(R"(shard="{}"{})", shard, usersLabels);
        if (metric.kind == Metric::Kind::Histogram) {
            std::vector<double> counts(metric.bounds.size() + 1);
            for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = metric.bucket(shard, i).get();
            writer.writeHistogram(labels, metric.bounds, counts, metric.value(shard).get());
        } else {
            writer.writeSample(labels, metric.value(shard).get());
        }
    }
}

} // namespace

std::string metricsPage(const RuntimeView& runtime) {
    PrometheusWriter writer;
    const Utilization view = runtime.utilization();
    writeTimes(writer, view);
    writeLoopLatency(writer, view);
    writeFileLatency(writer, view);
    writeGroups(writer, view);
    writeActivities(writer, view);
    writeRoutes(writer, view);
    writeStatistics(writer, view);
    writeFiberStates(writer, view);
    writePlacement(writer, view);
    for (const auto& metric : runtime.metrics()) writeUsersMetric(writer, *metric, runtime.shardCount());
    return writer.takeText();
}

} // namespace pinwheel::detail
