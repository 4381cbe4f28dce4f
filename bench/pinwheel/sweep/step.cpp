#include "step.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace pinwheel::cli::sweep {
namespace {

constexpr double leastServedShare = 0.97;
constexpr double mostFailedShare = 0.001;

bool isNegligible(std::uint64_t failed, std::uint64_t due) noexcept {
    return static_cast<double>(failed) <= mostFailedShare * static_cast<double>(due);
}

} // namespace

std::string_view wordFor(StepResult result) noexcept {
    constexpr std::array words{"met", "errors", "slow", "behind"}; // in the order of the enumerators
    return words[std::to_underlying(result)];
}

double Step::servedPerSecond() const noexcept { return static_cast<double>(served) / Seconds{length}.count(); }

double Step::sustainedPerSecond() const noexcept { return std::min<double>(servedPerSecond(), offeredPerSecond); }

bool Step::keptUp() const noexcept {
    // At any load, one reply can end just beyond the window's edge.
    return served > 0 && static_cast<double>(served + 1) >= leastServedShare * static_cast<double>(due);
}

bool Step::hasTooManyErrors() const noexcept { return !isNegligible(errors, due); }

StepResult Step::result(Duration p99Limit) const noexcept {
    if (hasTooManyErrors()) return StepResult::Errors;
    if (p99 && *p99 > p99Limit) return StepResult::Slow;
    const bool servedNearlyAll = p99 && keptUp() && isNegligible(errors + unsent, due);
    return servedNearlyAll ? StepResult::Met : StepResult::Behind;
}

const ShardLoad& Step::busiestShard() const noexcept { return *std::ranges::max_element(shards, {}, &ShardLoad::load); }

} // namespace pinwheel::cli::sweep
