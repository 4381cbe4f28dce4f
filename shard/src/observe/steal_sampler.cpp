#include "observe/steal_sampler.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>

namespace pinwheel::detail {

void StealSampler::start(std::span<const StealMeter* const> meters, const std::vector<unsigned>& cpus) {
    const std::lock_guard lock{mutex_};
    if (thread_.joinable()) return;
    sampled_ = std::vector<Sampled>(meters.size());
    for (std::size_t i = 0; i < meters.size(); ++i) sampled_[i].meter = meters[i];
    thread_ = startHelperThread("pinwheel-steal", cpus, [this] { run(); });
}

void StealSampler::stop() noexcept {
    const std::lock_guard lock{mutex_};
    stopped_ = true;
    wake();
    if (thread_.joinable()) thread_.join();
}

double StealSampler::recentRatio(unsigned meter) noexcept {
    sampled_[meter].wanted = true;
    wake();
    return sampled_[meter].ratio.load(std::memory_order_relaxed);
}

void StealSampler::wake() noexcept {
    woken_ = true;
    woken_.notify_one();
}

void StealSampler::run() noexcept {
    for (Sampled& each : sampled_) {
        each.stolen = each.meter->read();
        each.when = Clock::now();
    }
    while (!stopped_) {
        woken_.wait(false);
        woken_ = false;
        for (Sampled& each : sampled_) {
            if (!each.wanted.exchange(false)) continue;
            const Duration stolen = each.meter->read();
            const Clock::time_point time = Clock::now();
            const std::chrono::duration<double> window = std::max(time - each.when, Duration{1});
            each.ratio.store((stolen - each.stolen) / window, std::memory_order_relaxed);
            each.stolen = stolen;
            each.when = time;
        }
    }
}

} // namespace pinwheel::detail
