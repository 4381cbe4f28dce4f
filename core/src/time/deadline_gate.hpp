#pragma once

#include "loop/deferred_work.hpp"
#include "loop/idlers/epoll_idler.hpp"
#include "loop/idlers/idler_registry.hpp"

#include <pinwheel/core/detail/time/deadline_timer.hpp>

#include <algorithm>
#include <array>
#include <optional>

namespace pinwheel::detail {

/// Keeps the rule that what arrived before a deadline is no timeout.
///
/// A reactor that was held up finds timers due, and has not yet asked about the input that came meanwhile. So a
/// deadline takes effect only after each idler has been polled once more, and has served the backlog that it had then.
/// Later arrivals are not part of that backlog, so a flood cannot put a deadline off for ever.
///
/// A scheduling group's messages and alarms run only in its turns, and one group's flood must not make another's
/// deadlines late. So each group has a lane, which waits for that group's own backlog in full. For the other groups' it
/// waits only a *grace* of a few slices. That is too short for a flood, for a group that has had more than its share,
/// and for the last of many groups that all compute.
class DeadlineGate : NonCopyable {
public:
    DeadlineGate(IdlerRegistry& idlers, std::optional<EpollIdler>& epollIdler, DeferredWork& deferred,
                 StepTimer& steps) noexcept
        : idlers_{idlers}, epollIdler_{epollIdler}, deferred_{deferred}, steps_{steps},
          slice_{std::max<Cycles>(steps.slice(), 1)} {}

    /// More timers have come due, for which the last poll of the idlers was too early.
    void timeHasPassed() noexcept { hasPolled_ = false; }

    /// Takes a timer that has come due. Times it out at once, or holds it until a `release`.
    void add(DeadlineTimer& timer) noexcept;

    /// May be true for one turn after the last timer that was held has been disarmed.
    [[nodiscard]] bool holdsAny() const noexcept { return !holding_.empty(); }
    /// Times out the timers whose backlog has been served. Once for each turn.
    void release() noexcept;

    /// Whether messages or alarms of any group but `group` have arrived, and have yet to run.
    [[nodiscard]] bool hasArrivalsOutside(GroupId group) const noexcept;

private:
    static constexpr Cycles slicesOfGrace = 8;

    struct Lane : Link {
        [[nodiscard]] bool holdsAny() const noexcept {
            return !awaitingBacklog.empty() || !awaitingNextBacklog.empty();
        }

        List<DeadlineTimer> awaitingBacklog;
        /// These came due after the backlog was recorded. Recording it again for them would put the earlier timers off.
        List<DeadlineTimer> awaitingNextBacklog;
        GroupId group = GroupId::Main;
        bool idlersHaveBacklog = false;
        bool nextBacklogNeedsGrace = false;
        Cycles graceLeft = 0;
    };

    void pollEveryIdler() noexcept;
    [[nodiscard]] Cycles takeGraceOfTurn() noexcept;
    void release(Lane& lane) noexcept;
    void recordBacklog(Lane& lane) noexcept;
    [[nodiscard]] bool backlogRemains(Lane& lane) noexcept;

    List<Lane> holding_;
    IdlerRegistry& idlers_;
    std::optional<EpollIdler>& epollIdler_;
    DeferredWork& deferred_;
    StepTimer& steps_;
    const Cycles slice_; ///< Not zero, however coarse the counter is.
    Cycles graceTakenUntil_ = 0;
    bool hasPolled_ = false;
    std::array<Lane, maxGroups> lanes_;
};

} // namespace pinwheel::detail
