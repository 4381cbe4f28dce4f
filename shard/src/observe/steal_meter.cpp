#include "observe/steal_meter.hpp"

namespace pinwheel::detail {

void StealMeter::start() {
    clock_ = shardPlatform().stealClockOfThisThread();
    atStart_ = clock_->read();
}

void StealMeter::stop() noexcept {
    update();
    isStopped_.store(true, std::memory_order_relaxed);
}

Duration StealMeter::read() const noexcept {
    if (isStopped_.load(std::memory_order_relaxed)) return Duration{highest_.load(std::memory_order_relaxed)};
    return update();
}

Duration StealMeter::update() const noexcept {
    const Duration fresh = clock_->read() - atStart_;
    Duration::rep highest = highest_.load(std::memory_order_relaxed);
    while (highest < fresh.count()) {
        const bool raised = highest_.compare_exchange_weak(highest, fresh.count(), std::memory_order_relaxed);
        if (raised) return fresh;
    }
    return Duration{highest};
}

} // namespace pinwheel::detail
