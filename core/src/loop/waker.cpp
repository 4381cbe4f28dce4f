#include <pinwheel/core/detail/loop/waker.hpp>

#include <sys/eventfd.h>

namespace pinwheel::detail {

Waker::Waker() : eventFd_{Descriptor::orThrow(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an eventfd")} {}

void Waker::signal() const noexcept {
    eventfd_write(eventFd_.get(), 1); // could fail only after 2^64 writes
}

} // namespace pinwheel::detail
