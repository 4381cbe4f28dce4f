#pragma once

#include "loop/idler_registry.hpp"

#include <pinwheel/core/detail/time/deadline_timer.hpp>

namespace pinwheel::detail {

/// Keeps the rule that what arrived before a deadline is no timeout.
///
/// A reactor that was held up finds timers due, and input that it has not asked about. So a deadline takes effect only
/// after each idler has been asked once more, and has served what it had queued by then. Later arrivals do not hold it
/// back, so a flood cannot put it off for ever.
class DeadlineGate : NonCopyable {
public:
    explicit DeadlineGate(Idlers& idlers) noexcept : idlers_{idlers} {}

    /// More timers have come due, for which the last look at the idlers was too early.
    void timeHasPassed() noexcept { hasLooked_ = false; }

    /// Times it out at once, or holds it.
    void reach(DeadlineTimer& timer) noexcept;

    [[nodiscard]] bool holdsAny() const noexcept { return !behindMark_.empty() || !behindNextMark_.empty(); }
    /// Times out those whose backlog has been served.
    void release() noexcept;

private:
    Idlers& idlers_;
    List<DeadlineTimer> behindMark_;
    List<DeadlineTimer> behindNextMark_; ///< Moving the mark for these would put the earlier ones off.
    bool hasLooked_ = false;
};

} // namespace pinwheel::detail
