#pragma once

#include <pinwheel/core/time.hpp>

#include <algorithm>
#include <cmath>

namespace pinwheel::detail {

/// The weight that a server asks of its load balancer. A plain value.
///
/// The balancer's answer to a weight is more load or less, which changes the weight, so the loop could swing. Two
/// things keep it steady. The weight follows the load only over about a second. And a server with no room still asks
/// for a tenth of the CPU that it gets, so that full servers are weighted by their CPUs, and not by the noise in their
/// idle time.
class AgentWeight {
public:
    /// The means over the shards, from 0 to 1.
    struct Window {
        Duration length{};
        double load = 0; ///< Steal included.
        double steal = 0;
    };

    explicit AgentWeight(const Window& first) noexcept : weight_{weightOf(first)} {}

    void add(const Window& window) noexcept {
        constexpr std::chrono::duration<double> averagingTime{1};
        weight_ = std::lerp(weightOf(window), weight_, std::exp(-window.length / averagingTime));
    }

    /// From 1 to 100. HAProxy would take zero for a drain.
    [[nodiscard]] long percent() const noexcept { return std::max(std::lround(100 * weight_), 1L); }

private:
    [[nodiscard]] static double weightOf(const Window& window) noexcept {
        constexpr double weightWhenFull = 0.1;
        return (1 - window.steal) * std::lerp(1.0, weightWhenFull, window.load);
    }

    double weight_;
};

} // namespace pinwheel::detail
