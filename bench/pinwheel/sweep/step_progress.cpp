#include "step_progress.hpp"

#include "../plural.hpp"
#include "units.hpp"

#include <pinwheel/core/this_fiber.hpp>

#include <fmt/format.h>

#include <cstdio>

namespace pinwheel::cli::sweep {

StepProgress::StepProgress(Duration p99Limit) : p99Limit_{p99Limit} {
    if (!StatusLine::isVisible()) return;
    ticker_ = spawn([this] {
        for (;;) {
            sleepFor(std::chrono::milliseconds{250});
            show();
        }
    });
}

void StepProgress::begin(unsigned rate) {
    ++number_;
    rate_ = rate;
    show();
}

void StepProgress::end(const Step& step) {
    const std::string_view outcome = step.meets(p99Limit_) ? "met" : "missed";
    lastOutcome_ = fmt::format("; {} {} the limit", rate_, outcome);
    if (StatusLine::isVisible()) return;

    const std::string text =
        fmt::format("step {}: offered {} a second, served {:.0f}, p99 {}, {}: {} the limit\n", number_, rate_,
                    step.servedPerSecond(), step.p99 ? formatDuration(*step.p99) : "unknown",
                    formatCount(step.errors, "error"), outcome);
    (void)std::fputs(text.c_str(), stderr); // the report is worth having without its progress
}

void StepProgress::show() const {
    const Seconds elapsed = now() - start_;
    line_.show(fmt::format("{:.0f} s, step {}: offering {} a second{}", elapsed.count(), number_, rate_, lastOutcome_));
}

} // namespace pinwheel::cli::sweep
