#pragma once

#include <pinwheel/core/detail/diag/label.hpp>
#include <pinwheel/core/detail/diag/thread_checker.hpp>
#include <pinwheel/core/detail/sched/loop_work.hpp>
#include <pinwheel/core/detail/time/timer_wheel.hpp>
#include <pinwheel/core/scheduling_group.hpp>

#include <concepts>
#include <functional>

namespace pinwheel {

/// Calls a function at a set time, once or again and again, without a fiber to sleep for it.
///
/// Arming and cancelling take constant time and allocate nothing. The callback runs on the reactor's loop, never early.
/// It belongs to the scheduling group in which the Alarm was made, whoever arms it, and waits for that group's turn.
/// The callback must not wait, but may arm, cancel or destroy its Alarm. Destroying an Alarm cancels it. No call waits;
/// its reactor's thread only.
///
///     Alarm sweeper{[&] { cache.dropExpired(); }};
///     sweeper.armEvery(1s);
class Alarm final : detail::TimerNode, detail::LoopWork {
public:
    /// Starts out unarmed.
    template <std::invocable F>
    explicit Alarm(F callback) : Alarm{currentGroup(), std::move(callback)} {}
    /// As `Alarm(callback)`, in a SchedulingGroup.
    template <detail::GroupArgument Group, std::invocable F>
    Alarm(Group owner, F callback)
        : LoopWork{idOf(owner)}, callback_{std::move(callback)}, label_{&detail::labelOf<detail::WorkKind::Timer, F>} {}
    ~Alarm() {
        if (armed()) cancel();
    }

    /// Fires once, at `when`. Replaces any earlier setting.
    void arm(Deadline when) noexcept;

    /// Fires every `period` from now, without drift. Firings that come due while the reactor is held up are skipped.
    /// Replaces any earlier setting. Throws `std::invalid_argument` unless the period is positive.
    void armEvery(Duration period);

    /// Disarms the alarm, if it is armed.
    void cancel() noexcept;

    /// Whether the callback is still to be called.
    [[nodiscard]] bool armed() const noexcept { return TimerNode::armed() || isDeferred(); }

private:
    void expire() noexcept override;
    void runDeferred() noexcept override { fire(); }
    void fire() noexcept;
    void set(Deadline when, Duration period) noexcept;

    std::move_only_function<void()> callback_;
    const detail::Label* label_;
    Clock::time_point due_;
    Duration period_{};
    detail::ThreadChecker threadChecker_;
};

} // namespace pinwheel
