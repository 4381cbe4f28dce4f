#include <pinwheel/core/semaphore.hpp>

#include "loop/reactor_state.hpp"

#include <pinwheel/core/cancel.hpp>

namespace pinwheel {

struct Semaphore::Request : detail::Waiter {
    Request(Semaphore& asked, std::size_t wanted) noexcept : semaphore{asked}, permits{wanted} {}
    /// A request that gives up may have been holding back smaller requests behind it.
    ~Request() {
        if (!done()) semaphore.grant();
    }

    Semaphore& semaphore;
    std::size_t permits;
};

Result<void> Semaphore::waitInLine(std::size_t permits, Deadline deadline, const char* what) {
    Request request{*this, permits};
    waiters_.push(request);
    return detail::wait(request, deadline, what);
}

Result<void> Semaphore::waitForMutex(std::size_t permits, Deadline deadline) {
    const CancelShield shield;
    Request request{*this, permits};
    const detail::LockWaits::Entry listed{detail::thisReactor->lockWaits, request};
    waiters_.push(request);
    return detail::wait(request, deadline, "mutex");
}

void Semaphore::grant() noexcept {
    while (!waiters_.empty()) {
        auto& first = static_cast<Request&>(waiters_.front());
        if (first.permits > available_) return;
        available_ -= first.permits;
        first.complete();
    }
    if (available_ != 0) waitSets_.offer();
}

} // namespace pinwheel
