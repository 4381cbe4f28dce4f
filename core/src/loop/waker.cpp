#include <pinwheel/core/detail/loop/waker.hpp>

#include "loop/reactor_state.hpp"

#include <pinwheel/core/detail/platform/platform.hpp>

namespace pinwheel::detail {

Waker::Waker() : eventFd_{platform().makeEventFd()} {}

void Waker::signal() const noexcept {
    const auto write = [this] { platform().signalEventFd(eventFd_.get()); };
    if (thisReactor == nullptr) {
        write();
        return;
    }
    // The write can take longer than the message that it is for. Whether a peer sleeps is not up to the sender's group,
    // so that group does not pay for it.
    thisReactor->steps.outsideAnyGroup(write);
}

} // namespace pinwheel::detail
