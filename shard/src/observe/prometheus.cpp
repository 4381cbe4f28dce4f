// Prometheus's text format, version 0.0.4.

#include <pinwheel/shard/detail/observe/inspector.hpp>

#include "observe/utilization_json.hpp"
#include "runtime/runtime_parts.hpp"

#include <fmt/format.h>

#include <cmath>

namespace pinwheel::detail {
namespace {

/// Bytes that are not UTF-8 would spoil the whole page, so they are replaced.
std::string escaped(const std::string& text, bool inQuotes) {
    std::string result;
    for (const char c : Json::parse(jsonText(text)).get<std::string>()) {
        if (c == '\\' || c == '\n' || (inQuotes && c == '"')) result += '\\';
        result += c == '\n' ? 'n' : c;
    }
    return result;
}

class MetricsPage {
public:
    void family(const std::string& name, std::string_view type, const std::string& help) {
        if (std::exchange(name_, name) != name)
            text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, escaped(help, false), type);
    }
    void sample(std::string_view labels, double value, std::string_view suffix = {}) {
        text += fmt::format("{}{}{{{}}} {}\n", name_, suffix, labels, std::isnan(value) ? "NaN" : number(value));
    }
    /// There is one more count than there are bounds.
    void histogram(std::string_view labels, std::span<const double> bounds, std::span<const double> counts,
                   double sum) {
        double total = 0;
        for (std::size_t i = 0; i < counts.size(); ++i) {
            sample(fmt::format("{},le=\"{}\"", labels, number(i < bounds.size() ? bounds[i] : HUGE_VAL)),
                   total += counts[i], "_bucket");
        }
        sample(labels, sum, "_sum");
        sample(labels, total, "_count");
    }

    std::string text;

private:
    static std::string number(double value) {
        if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
        return fmt::to_string(value);
    }

    std::string name_;
};

std::string labelsOf(const ShardUtilization& shard) {
    return fmt::format(R"(shard="{}",cpu="{}")", shard.shard, shard.cpu ? std::to_string(*shard.cpu) : "");
}

void addTimes(MetricsPage& page, const Utilization& view) {
    page.family("pinwheel_shard_seconds_total", "counter", "Time that the shard has spent in each state.");
    for (const ShardUtilization& shard : view.shards) {
        const ReactorStats& stats = shard.stats;
        for (const auto& [state, cycles] :
             {std::pair{"busy", stats.busyCycles}, {"spin", stats.spinCycles}, {"sleep", stats.sleepCycles}}) {
            page.sample(fmt::format("{},state=\"{}\"", labelsOf(shard), state), stats.seconds(cycles));
        }
    }
    page.family("pinwheel_shard_steal_seconds_total", "counter",
                "Time in which the shard was runnable but the kernel ran something else.");
    for (const ShardUtilization& shard : view.shards)
        page.sample(labelsOf(shard), std::chrono::duration<double>{shard.steal}.count());

    page.family("pinwheel_shard_loop_latency_seconds", "histogram",
                "How long the turns of the shard's loop took, of those that did work.");
    std::vector<double> bounds(LoopLatency::bucketCount - 1);
    for (std::size_t i = 0; i < bounds.size(); ++i)
        bounds[i] = std::chrono::duration<double>{LoopLatency::bound(i)}.count();
    for (const ShardUtilization& shard : view.shards) {
        const auto& [counts, sum] = shard.stats.loopLatency;
        page.histogram(labelsOf(shard), bounds, std::vector<double>(counts.begin(), counts.end()),
                       shard.stats.seconds(sum));
    }
}

void addCounts(MetricsPage& page, const Utilization& view) {
    using Of = const ShardUtilization&;
    const auto add = [&](const std::string& name, const char* help, std::uint64_t (*read)(Of)) {
        page.family("pinwheel_shard_" + name, name.ends_with("_total") ? "counter" : "gauge", help);
        for (Of shard : view.shards) page.sample(labelsOf(shard), static_cast<double>(read(shard)));
    };
    add("context_switches_total", "Times that a fiber was given the CPU.",
        [](Of s) { return s.stats.numContextSwitches; });
    add("ticks_total", "Ticks of tasks.", [](Of s) { return s.stats.numTicks; });
    add("timers_fired_total", "Timers that fired.", [](Of s) { return s.stats.numTimersFired; });
    add("sleeps_total", "Times that the shard was allowed to block.", [](Of s) { return s.stats.numSleeps; });
    add("wakeups_total", "Sleeps that ended before their timeout.", [](Of s) { return s.stats.numWakeups; });
    add("messages_received_total", "Calls, replies and posts from shards.", [](Of s) { return s.messagesIn; });
    add("messages_sent_total", "Calls, replies and posts to shards.", [](Of s) { return s.messagesOut; });
    add("run_queue_length", "Fibers and tasks that are ready to run.", [](Of s) { return s.stats.runQueueLength; });
    add("connections", "Connections that servers are handling.", [](Of s) { return s.connections; });

    page.family("pinwheel_shard_fibers", "gauge", "Fibers in each state.");
    for (Of shard : view.shards) {
        for (std::size_t i = 0; const char* state : {"running", "runnable", "waiting"}) {
            page.sample(fmt::format("{},state=\"{}\"", labelsOf(shard), state),
                        static_cast<double>(shard.stats.fibersHistogram.counts[i++]));
        }
    }
    page.family("pinwheel_shard_info", "gauge", "Where the shard runs; always 1.");
    for (Of shard : view.shards)
        page.sample(fmt::format("{},node=\"{}\"", labelsOf(shard), shard.node ? std::to_string(*shard.node) : ""), 1);
}

void addUsersMetric(MetricsPage& page, const Metric& metric, unsigned shards) {
    page.family(metric.name, std::array{"counter", "gauge", "histogram"}[std::to_underlying(metric.kind)], metric.help);
    std::string given;
    for (const auto& [name, value] : metric.labels) given += fmt::format(",{}=\"{}\"", name, escaped(value, true));
    for (unsigned shard = 0; shard < shards; ++shard) {
        const std::string labels = fmt::format("shard=\"{}\"{}", shard, given);
        const Metric::Cell* cells = &metric.cells[shard * metric.stride];
        if (metric.kind != Metric::Kind::Histogram) {
            page.sample(labels, cells[0].get());
            continue;
        }
        std::vector<double> counts(metric.bounds.size() + 1);
        for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = cells[1 + i].get();
        page.histogram(labels, metric.bounds, counts, cells[0].get());
    }
}

} // namespace

std::string Inspector::prometheusText() const {
    MetricsPage page;
    const Utilization view = utilization();
    addTimes(page, view);
    addCounts(page, view);
    for (const auto& metric : parts_->metrics.living()) addUsersMetric(page, *metric, parts_->shardCount());
    return std::move(page.text);
}

} // namespace pinwheel::detail
