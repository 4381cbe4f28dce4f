#include "steal_meter.hpp"

#include <pinwheel/core/detail/descriptor.hpp>

#include <fmt/format.h>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace pinwheel::detail {

void StealMeter::start() {
    path_ = fmt::format("/proc/self/task/{}/schedstat", gettid());
    atStart_ = askKernel();
}

void StealMeter::stop() noexcept {
    (void)read();
    stopped_.store(true, std::memory_order_relaxed);
}

Duration::rep StealMeter::askKernel() const noexcept {
    // Nanoseconds on a CPU, nanoseconds waiting for one, and a count of turns.
    std::array<char, 96> text{};
    const Descriptor file{open(path_.c_str(), O_RDONLY | O_CLOEXEC)};
    if (::read(file.get(), text.data(), text.size()) <= 0) return 0;
    const char* space = std::ranges::find(text, ' ');
    Duration::rep waited = 0;
    if (space != text.end()) std::from_chars(space + 1, text.end(), waited);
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
