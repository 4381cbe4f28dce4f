#include "admin/prometheus.hpp"

#include "admin/json_pages.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace pinwheel::detail {
namespace {

/// Puts a backslash before each of the `special` characters. One byte that is not UTF-8 would make Prometheus refuse
/// the whole page, so such bytes are replaced.
std::string escapeForPrometheus(const std::string& text, std::string_view special) {
    std::string result;
    for (const char c : replaceInvalidUtf8(text)) {
        if (special.contains(c)) result += '\\';
        result += c == '\n' ? 'n' : c;
    }
    return result;
}

std::string escapeHelp(const std::string& text) { return escapeForPrometheus(text, "\\\n"); }

std::string escapeLabelValue(const std::string& text) { return escapeForPrometheus(text, "\\\n\""); }

/// Knows the syntax of the text format, and nothing of what is written in it.
class PrometheusWriter {
public:
    /// Names the samples that follow. A family has one header, so repeating the latest name writes nothing.
    void beginFamily(const std::string& name, std::string_view type, const std::string& help) {
        if (name == family_) return;
        family_ = name;
        text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, escapeHelp(help), type);
    }

    void writeSample(std::string_view labels, double value, std::string_view suffix = {}) {
        text_ += fmt::format("{}{}{{{}}} {}\n", family_, suffix, labels, formatNumber(value));
    }

    /// `counts` has one more element than `bounds`, for the values above the last bound.
    void writeHistogram(std::string_view labels, std::span<const double> bounds, std::span<const double> counts,
                        double sum) {
        double total = 0;
        for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
            const double bound = bucket < bounds.size() ? bounds[bucket] : HUGE_VAL;
            total += counts[bucket];
            writeSample(fmt::format("{},le=\"{}\"", labels, formatNumber(bound)), total, "_bucket");
        }
        writeSample(labels, sum, "_sum");
        writeSample(labels, total, "_count");
    }

    [[nodiscard]] std::string takeText() noexcept { return std::move(text_); }

private:
    static std::string formatNumber(double value) {
        if (std::isnan(value)) return "NaN";
        if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
        return fmt::to_string(value);
    }

    std::string text_;
    std::string family_;
};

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

std::string groupLabel(const std::string& name) {
    // Replacing the bytes that are not UTF-8 could give two groups the same series, so they are spelt out.
    const bool isUtf8 = replaceInvalidUtf8(name) == name;
    return fmt::format(R"(group="{}")", escapeLabelValue(isUtf8 ? name : printable(name)));
}

/// One scheduling group on one shard.
struct LabelledGroup {
    std::string labels;
    const SchedulingGroupStats& stats;
};

/// The result refers to `view`.
std::vector<LabelledGroup> labelGroups(const Utilization& view) {
    // Escaping is slow, and a group has the same place on every shard, so each name is escaped once.
    std::vector<std::string> groupLabels;
    std::vector<LabelledGroup> labelled;
    for (const ShardUtilization& shard : view.shards) {
        const std::string ofShard = shardLabels(shard);
        const std::vector<SchedulingGroupStats>& groups = view.groupsByShard[shard.shard];
        for (std::size_t place = 0; place < groups.size(); ++place) {
            if (place == groupLabels.size()) groupLabels.push_back(groupLabel(groups[place].name));
            labelled.push_back({.labels = ofShard + ',' + groupLabels[place], .stats = groups[place]});
        }
    }
    return labelled;
}

void writeGroups(PrometheusWriter& writer, const Utilization& view) {
    const std::vector<LabelledGroup> groups = labelGroups(view);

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
    writeStatistics(writer, view);
    writeFiberStates(writer, view);
    writePlacement(writer, view);
    for (const auto& metric : runtime.metrics()) writeUsersMetric(writer, *metric, runtime.shardCount());
    return writer.takeText();
}

} // namespace pinwheel::detail
