#include <pinwheel/core/detail/time/timers.hpp>

namespace pinwheel {

thread_local constinit detail::Timers* detail::thisTimers = nullptr;

Clock::time_point now() noexcept {
    return detail::thisTimers != nullptr ? detail::thisTimers->now() : detail::realNow();
}

} // namespace pinwheel
