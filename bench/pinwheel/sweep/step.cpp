#include "step.hpp"

#include <algorithm>

namespace pinwheel::cli::sweep {
namespace {

constexpr double leastServedShare = 0.97;
constexpr double mostFailedShare = 0.001;

bool isNegligible(std::uint64_t failed, std::uint64_t due) noexcept {
    return static_cast<double>(failed) <= mostFailedShare * static_cast<double>(due);
}

} // namespace

double Step::servedPerSecond() const noexcept { return static_cast<double>(served) / Seconds{length}.count(); }

bool Step::keptUp() const noexcept {
    // At any load, one reply can end just beyond the window's edge.
    return served > 0 && static_cast<double>(served + 1) >= leastServedShare * static_cast<double>(due);
}

bool Step::hasTooManyErrors() const noexcept { return !isNegligible(errors, due); }

bool Step::meets(Duration p99Limit) const noexcept {
    const bool isQuickEnough = p99 && *p99 <= p99Limit;
    return isQuickEnough && keptUp() && isNegligible(errors + unsent, due);
}

const ShardLoad& Step::busiestShard() const noexcept { return *std::ranges::max_element(shards, {}, &ShardLoad::load); }

} // namespace pinwheel::cli::sweep
