#pragma once

#include "loop/epoll_idler.hpp"
#include "loop/idler_registry.hpp"

#include <pinwheel/core/detail/time/deadline_timer.hpp>

#include <optional>

namespace pinwheel::detail {

/// Keeps the rule that what arrived before a deadline is no timeout.
///
/// A reactor that was held up finds timers due, and has not yet asked about the input that came meanwhile. So a
/// deadline takes effect only after each idler has been polled once more, and has served the backlog that it had then.
/// Later arrivals are not part of that backlog, so a flood cannot put a deadline off for ever.
class DeadlineGate : NonCopyable {
public:
    DeadlineGate(IdlerRegistry& idlers, std::optional<EpollIdler>& epollIdler) noexcept
        : idlers_{idlers}, epollIdler_{epollIdler} {}

    /// More timers have come due, for which the last poll of the idlers was too early.
    void timeHasPassed() noexcept { hasPolled_ = false; }

    /// Takes a timer that has come due. Times it out at once, or holds it until a `release`.
    void add(DeadlineTimer& timer) noexcept;

    [[nodiscard]] bool holdsAny() const noexcept { return !awaitingBacklog_.empty() || !awaitingNextBacklog_.empty(); }
    /// Times out the timers whose backlog has been served.
    void release() noexcept;

private:
    void pollEveryIdler() noexcept;
    void recordBacklog() noexcept;
    [[nodiscard]] bool backlogRemains() noexcept;

    IdlerRegistry& idlers_;
    std::optional<EpollIdler>& epollIdler_;
    List<DeadlineTimer> awaitingBacklog_;
    /// These came due after the backlog was recorded. Recording it again for them would put the earlier timers off.
    List<DeadlineTimer> awaitingNextBacklog_;
    bool hasPolled_ = false;
};

} // namespace pinwheel::detail
