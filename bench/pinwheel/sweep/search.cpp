#include "search.hpp"

#include <algorithm>
#include <cmath>

namespace pinwheel::cli::sweep {
namespace {

/// Whether a step fell so far behind, with one side at work throughout, that no passing stall explains it.
bool isClearOverload(const Step& step) noexcept {
    const bool fellFarBehind = static_cast<double>(step.served + 1) < 0.8 * static_cast<double>(step.due);
    return fellFarBehind && std::max(step.busiestShard().load, step.generator.load) >= saturatedLoad;
}

std::optional<unsigned> rateBetween(const Step& pass, const Step& miss) noexcept {
    constexpr double precision = 0.03;
    const unsigned gap = miss.offeredPerSecond - pass.offeredPerSecond;
    if (gap <= 1 || gap <= precision * pass.offeredPerSecond) return std::nullopt;
    return pass.offeredPerSecond + gap / 2;
}

} // namespace

std::optional<unsigned> CapacitySearch::nextRate() const {
    if (runs_ >= mostRuns) return std::nullopt;
    if (rateToRepeat_) return rateToRepeat_;

    const Step* pass = highestPass();
    const Step* miss = lowestMiss();
    if (pass != nullptr && miss != nullptr) return rateBetween(*pass, *miss);
    if (pass != nullptr) return rateAbove(*pass);
    if (miss != nullptr) return rateBelow(*miss);
    return firstRate();
}

void CapacitySearch::record(const Step& step) {
    const bool isRepeat = steps_.contains(step.offeredPerSecond);
    const bool isNearMiss = !step.meets(options_.p99Limit) && !isClearOverload(step);
    rateToRepeat_.reset();
    if (isNearMiss && !isRepeat) rateToRepeat_ = step.offeredPerSecond;
    steps_.insert_or_assign(step.offeredPerSecond, step);
    ++runs_;
}

const Step* CapacitySearch::best() const noexcept {
    const Step* found = nullptr;
    for (const auto& [rate, step] : steps_) {
        if (!step.meets(options_.p99Limit)) continue;
        if (found == nullptr || step.sustainedPerSecond() >= found->sustainedPerSecond()) found = &step;
    }
    return found;
}

const Step* CapacitySearch::lowestMiss() const noexcept {
    for (const auto& [rate, step] : steps_) {
        if (!step.meets(options_.p99Limit)) return &step;
    }
    return nullptr;
}

const Step* CapacitySearch::highestPass() const noexcept {
    const Step* found = nullptr;
    for (const auto& [rate, step] : steps_) {
        if (step.meets(options_.p99Limit)) found = &step;
    }
    return found;
}

double CapacitySearch::capacity() const noexcept {
    const Step* step = best();
    return step != nullptr ? step->sustainedPerSecond() : 0;
}

/// Below this, a step might have no request at all.
unsigned CapacitySearch::minRate() const noexcept {
    const auto oneInEachStep = static_cast<unsigned>(std::ceil(Seconds{1} / options_.stepLength));
    return std::min(oneInEachStep, options_.maxRate);
}

unsigned CapacitySearch::firstRate() const noexcept {
    constexpr double usualRate = 25;
    const double halfOfOneShard = Seconds{0.5} / std::max(options_.firstLatency, Duration{1});
    const auto rate = static_cast<unsigned>(std::min(usualRate, halfOfOneShard));
    return std::clamp(rate, minRate(), options_.maxRate);
}

std::optional<unsigned> CapacitySearch::rateAbove(const Step& pass) const noexcept {
    if (pass.offeredPerSecond >= options_.maxRate) return std::nullopt;
    const bool isFarFromFull = pass.busiestShard().load < 0.15 && pass.generator.connectionUse < 0.15;
    const std::uint64_t factor = isFarFromFull ? 4 : 2;
    return static_cast<unsigned>(std::min<std::uint64_t>(factor * pass.offeredPerSecond, options_.maxRate));
}

std::optional<unsigned> CapacitySearch::rateBelow(const Step& miss) const noexcept {
    if (miss.offeredPerSecond <= minRate()) return std::nullopt;
    return std::max(miss.offeredPerSecond / 4, minRate());
}

} // namespace pinwheel::cli::sweep
