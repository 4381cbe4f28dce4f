#include <pinwheel/core/cycle_counter.hpp>

#include <pinwheel/core/detail/platform/platform.hpp>

namespace pinwheel {

CycleCounter CycleCounter::automatic() { return detail::platform().cycleCounter(detail::CycleSource::Automatic); }

CycleCounter CycleCounter::tsc() { return detail::platform().cycleCounter(detail::CycleSource::Tsc); }

CycleCounter CycleCounter::monotonic() noexcept {
    return detail::platform().cycleCounter(detail::CycleSource::Monotonic);
}

} // namespace pinwheel
