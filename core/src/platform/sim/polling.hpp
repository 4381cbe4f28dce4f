#pragma once

#include "platform/sim/kernel/descriptors.hpp"

#include <pinwheel/core/detail/platform/platform.hpp>

namespace pinwheel::detail::sim {

/// An eventfd that is never read.
class EventFd final : public Description {
public:
    void signal() {
        wasSignalled_ = true;
        raiseEdge();
    }

    [[nodiscard]] bool survivesKill() const noexcept override { return true; }

private:
    [[nodiscard]] PollState pollOpen() const noexcept override { return {.readable = wasSignalled_}; }

    bool wasSignalled_ = false;
};

/// Works as edge-triggered epoll does. An edge puts a descriptor on the ready list, and its state is asked for only
/// when the list is fetched.
[[nodiscard]] std::unique_ptr<Poller> makeSimulatedPoller();

} // namespace pinwheel::detail::sim
