#include "admin/prometheus_writer.hpp"

#include "admin/json_pages.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <fmt/format.h>

#include <cmath>

namespace pinwheel::detail {
namespace {

/// Puts a backslash before each of the `special` characters.
std::string escapeForPrometheus(const std::string& text, std::string_view special) {
    std::string result;
    for (const char c : replaceInvalidUtf8(text)) {
        if (special.contains(c)) result += '\\';
        result += c == '\n' ? 'n' : c;
    }
    return result;
}

std::string escapeHelp(const std::string& text) { return escapeForPrometheus(text, "\\\n"); }

std::string formatSampleValue(double value) {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
    return fmt::to_string(value);
}

} // namespace

std::string escapeLabelValue(const std::string& text) { return escapeForPrometheus(text, "\\\n\""); }

std::string escapeNameAsLabelValue(const std::string& name) {
    const bool isUtf8 = replaceInvalidUtf8(name) == name;
    return escapeLabelValue(isUtf8 ? name : printable(name));
}

void PrometheusWriter::beginFamily(const std::string& name, std::string_view type, const std::string& help) {
    if (name == family_) return;
    family_ = name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, escapeHelp(help), type);
}

void PrometheusWriter::writeSample(std::string_view labels, double value, std::string_view suffix) {
    text_ += fmt::format("{}{}{{{}}} {}\n", family_, suffix, labels, formatSampleValue(value));
}

void PrometheusWriter::writeHistogram(std::string_view labels, std::span<const double> bounds,
                                      std::span<const double> counts, double sum) {
    double total = 0;
    for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
        const double bound = bucket < bounds.size() ? bounds[bucket] : HUGE_VAL;
        total += counts[bucket];
        writeSample(fmt::format("{},le=\"{}\"", labels, formatSampleValue(bound)), total, "_bucket");
    }
    writeSample(labels, sum, "_sum");
    writeSample(labels, total, "_count");
}

} // namespace pinwheel::detail
