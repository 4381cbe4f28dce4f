#include <pinwheel/core/detail/loop/waker.hpp>

#include <pinwheel/core/detail/platform/platform.hpp>

namespace pinwheel::detail {

Waker::Waker() : eventFd_{platform().makeEventFd()} {}

void Waker::signal() const noexcept { platform().signalEventFd(eventFd_.get()); }

} // namespace pinwheel::detail
