#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace pinwheel::detail {

/// One byte that is not UTF-8 would make Prometheus refuse the whole page, so such bytes are replaced.
[[nodiscard]] std::string escapeLabelValue(const std::string& text);
/// As `escapeLabelValue`, but spells such bytes out, since replacing them could give two names the same series.
[[nodiscard]] std::string escapeNameAsLabelValue(const std::string& name);

/// Knows the syntax of the text format, and nothing of what is written in it.
class PrometheusWriter {
public:
    /// Names the samples that follow. A family has one header, so repeating the latest name writes nothing.
    void beginFamily(const std::string& name, std::string_view type, const std::string& help);
    void writeSample(std::string_view labels, double value, std::string_view suffix = {});
    /// `counts` has one more element than `bounds`, for the values above the last bound.
    void writeHistogram(std::string_view labels, std::span<const double> bounds, std::span<const double> counts,
                        double sum);

    [[nodiscard]] std::string takeText() noexcept { return std::move(text_); }

private:
    std::string text_;
    std::string family_;
};

} // namespace pinwheel::detail
