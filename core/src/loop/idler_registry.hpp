#pragma once

#include "io/source_poller.hpp"
#include "loop/idler_set.hpp"
#include "loop/step_timer.hpp"

#include <optional>

namespace pinwheel::detail {

/// A reactor's idlers of both kinds, and the booking of the time spent in them.
///
/// The epoll idler is one of the callbacks. What sets it apart is that the waitable idlers share its sleep.
class Idlers : NonCopyable {
public:
    Idlers(Scheduler& scheduler, StepTimer& time);

    IdlerId add(IdleCallback callback, const Label& label);
    IdlerId add(WaitableIdler& idler);
    IdlerId add(QueueIdler& idler);
    void remove(IdlerId id) noexcept;
    /// Removes every idler but the epoll idler and `kept`.
    void dropAllBut(const WaitableIdler* kept) noexcept;

    [[nodiscard]] std::size_t callbackCount() const noexcept { return callbacks_.size(); }
    /// Null if there is no epoll idler.
    [[nodiscard]] SourcePoller* epoll() noexcept { return epoll_ ? &*epoll_ : nullptr; }
    [[nodiscard]] Cycles sinceCallbacksRan() const noexcept { return time_.stepStart() - callbacksRanAt_; }

    /// Polls each waitable idler. True if one worked.
    bool pollWaitables() noexcept;

    /// Calls each callback, and books as `idlePhase` those that say that they were idle. True if all did.
    bool runCallbacks(Duration timeout, Phase idlePhase) noexcept;

    /// Asks every idler once, without blocking, and epoll until it has told all.
    void takeInArrivals() noexcept;
    /// As `QueueIdler`'s, for all of them.
    void recordBacklog() noexcept;
    [[nodiscard]] bool backlogRemains() noexcept;

    /// Calls off the next sleep, so that the loop first takes another turn.
    void vetoSleep() noexcept { vetoed_ = true; }
    [[nodiscard]] bool takeVeto() noexcept { return std::exchange(vetoed_, false); }

private:
    int pollEpoll() noexcept;
    bool waitInEpoll(Duration timeout) noexcept;
    [[nodiscard]] bool prepareToSleep() noexcept;
    template <std::invocable F>
    void call(IdlerEntry& entry, F function) noexcept;

    Scheduler& scheduler_;
    StepTimer& time_;
    std::optional<SourcePoller> epoll_;
    IdlerSet<CallbackEntry> callbacks_;
    IdlerSet<WaitableEntry> waitables_;
    std::uint64_t lastId_ = 0;
    Cycles callbacksRanAt_ = 0;
    int lastEventCount_ = 0;
    bool vetoed_ = false;
};

} // namespace pinwheel::detail
