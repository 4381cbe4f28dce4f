#pragma once

#include <pinwheel/core/detail/sched/group_id.hpp>
#include <pinwheel/core/detail/time/timer_wheel.hpp>

namespace pinwheel::detail {

/// A timer that makes a wait give up. Once due, it passes through the DeadlineGate, and it counts as armed until
/// the reactor has served all that arrived in time.
class DeadlineTimer : public TimerNode {
public:
    /// Called on the reactor's loop, after the timer is disarmed.
    virtual void timeOut() noexcept = 0;
    /// The scheduling group of whatever would give up.
    [[nodiscard]] virtual GroupId waitingGroup() const noexcept = 0;
    /// Whether what has arrived for other groups may also beat this deadline.
    [[nodiscard]] virtual bool waitsForOtherGroups() const noexcept { return true; }

protected:
    DeadlineTimer() = default;
    ~DeadlineTimer() = default;

private:
    void expire() noexcept final;
};

} // namespace pinwheel::detail
