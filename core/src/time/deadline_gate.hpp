#pragma once

#include "loop/deferred_work.hpp"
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
///
/// Work that is deferred for its group's turn has arrived too, so it is part of the backlog. A group with few shares
/// must not hold up the deadlines of all, so while the gate holds any, the loop runs such work out of turn.
class DeadlineGate : NonCopyable {
public:
    DeadlineGate(IdlerRegistry& idlers, std::optional<EpollIdler>& epollIdler, DeferredWork& deferred,
                 StepTimer& steps) noexcept
        : idlers_{idlers}, epollIdler_{epollIdler}, deferred_{deferred}, steps_{steps} {}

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
    [[nodiscard]] bool backlogOfIdlersRemains() noexcept;

    IdlerRegistry& idlers_;
    std::optional<EpollIdler>& epollIdler_;
    DeferredWork& deferred_;
    StepTimer& steps_;
    List<DeadlineTimer> awaitingBacklog_;
    /// These came due after the backlog was recorded. Recording it again for them would put the earlier timers off.
    List<DeadlineTimer> awaitingNextBacklog_;
    bool hasPolled_ = false;
    bool idlersHaveBacklog_ = false;
};

} // namespace pinwheel::detail
