#include <pinwheel/core/wall_clock.hpp>

#include <pinwheel/core/detail/platform/platform.hpp>

namespace pinwheel {

std::chrono::system_clock::time_point wallClockNow() noexcept { return detail::platform().exactCalendarTime(); }

} // namespace pinwheel
