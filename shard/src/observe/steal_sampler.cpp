#include "observe/steal_sampler.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>

namespace pinwheel::detail {

void StealSampler::start(std::span<const StealMeter* const> meters, const std::vector<unsigned>& cpus) {
    const std::lock_guard lock{startingOrStopping_};
    if (thread_.joinable()) return;
    meters_ = std::vector<SampledMeter>(meters.size());
    for (std::size_t i = 0; i < meters.size(); ++i) meters_[i].meter = meters[i];
    thread_ = startHelperThread("pinwheel-steal", cpus, [this] { run(); });
}

void StealSampler::stop() noexcept {
    std::unique_lock lock{startingOrStopping_};
    isStopped_ = true;
    wake(std::unique_lock{sleeping_});
    Thread ending = std::move(thread_);
    lock.unlock();
    if (ending.joinable()) ending.join();
}

double StealSampler::recentRatio(unsigned meter) noexcept {
    meters_[meter].isWanted = true;
    // The sampling thread may be preempted while it holds the mutex, and a shard must not block. If the mutex is taken,
    // the wish stands until the next reading.
    std::unique_lock lock{sleeping_, std::try_to_lock};
    if (lock.owns_lock()) wake(std::move(lock));
    return meters_[meter].ratio.load(std::memory_order_relaxed);
}

void StealSampler::wake([[maybe_unused]] ThreadCondition::Lock lock) noexcept {
    isWoken_ = true;
    woken_.notifyOne();
}

void StealSampler::sleepUntilWoken() noexcept {
    std::unique_lock lock{sleeping_};
    woken_.wait(lock, [this] { return isWoken_ || mustEnd(); });
    isWoken_ = false;
}

void StealSampler::run() noexcept {
    for (SampledMeter& each : meters_) {
        each.stolen = each.meter->read();
        each.when = realNow();
    }
    while (!mustEnd()) {
        sleepUntilWoken();
        for (SampledMeter& each : meters_) {
            const bool wasWanted = each.isWanted.exchange(false);
            if (wasWanted) each.sample();
        }
    }
}

void StealSampler::SampledMeter::sample() noexcept {
    const Duration stolenNow = meter->read();
    const Clock::time_point time = realNow();
    const std::chrono::duration<double> window = std::max(time - when, Duration{1});
    ratio.store((stolenNow - stolen) / window, std::memory_order_relaxed);
    stolen = stolenNow;
    when = time;
}

} // namespace pinwheel::detail
