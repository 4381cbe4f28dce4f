#include "observe/steal_meter.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace pinwheel::detail {

void StealMeter::start() noexcept {
    file_ = ThreadFile{"schedstat"};
    atStart_ = askKernel();
}

void StealMeter::stop() noexcept {
    (void)read();
    stopped_.store(true, std::memory_order_relaxed);
}

Duration::rep StealMeter::askKernel() const noexcept {
    // Nanoseconds on a CPU, nanoseconds waiting for one, and a count of turns.
    std::array<char, 96> buffer{};
    const std::string_view text = file_.read(buffer);
    const std::size_t space = text.find(' ');
    Duration::rep waited = 0;
    if (space != std::string_view::npos) std::from_chars(text.begin() + space + 1, text.end(), waited);
    return waited;
}

Duration StealMeter::read() const noexcept {
    const Duration::rep fresh = stopped_.load(std::memory_order_relaxed) ? 0 : askKernel() - atStart_;
    Duration::rep known = highWater_.load(std::memory_order_relaxed);
    while (known < fresh && !highWater_.compare_exchange_weak(known, fresh, std::memory_order_relaxed)) {
    }
    return Duration{std::max(known, fresh)};
}

} // namespace pinwheel::detail
