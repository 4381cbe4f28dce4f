#pragma once

#include "../status_line.hpp"
#include "step.hpp"

#include <pinwheel/core/fiber.hpp>

#include <string>

namespace pinwheel::cli::sweep {

/// Says on stderr how a sweep is going: in one live line on a terminal, and otherwise in a line for each step. Fibers
/// of one shard only.
class StepProgress {
public:
    explicit StepProgress(Duration p99Limit);

    void begin(unsigned rate);
    void end(const Step& step);

private:
    void show() const;

    Duration p99Limit_;
    Clock::time_point start_ = now();
    unsigned number_ = 0;
    unsigned rate_ = 0;
    std::string lastOutcome_;
    StatusLine line_;
    Fiber<void> ticker_;
};

} // namespace pinwheel::cli::sweep
