#pragma once

#include "loop/idlers/idle_strategy.hpp"

namespace pinwheel::detail {

struct GroupQueue;
struct ReactorState;

/// A reactor's loop: a turn, and a sleep if the turn found nothing to do.
///
/// A turn polls the waitable idlers, times out the deadlines that were held, and fires the timers that are due. Then
/// the group that is owed the turn runs a slice of its deferred work, and a batch from its run queue. Each step is
/// bounded in time, so none can starve the others.
class Loop : NonCopyable {
public:
    explicit Loop(ReactorState& reactor) noexcept : reactor_{reactor}, idle_{reactor} {}

    /// Returns when a stop has been asked for and is complete.
    void run() noexcept;
    [[nodiscard]] bool running() const noexcept { return running_; }

    void requestStop() noexcept;

private:
    [[nodiscard]] bool hasStopped() noexcept;
    Poll turn() noexcept;

    // The steps of a turn. Each gives true if it found work.
    [[nodiscard]] bool pollWaitables() noexcept;
    [[nodiscard]] bool releaseDeadlines() noexcept;
    [[nodiscard]] bool fireTimers() noexcept;
    [[nodiscard]] bool runOwedGroup() noexcept;

    void runBatch(GroupQueue& queue) noexcept;
    void runCallbacks() noexcept;
    void endBusyStep() noexcept;
    void returnToLoop() noexcept;

    ReactorState& reactor_;
    IdleStrategy idle_;
    Cycles runStart_ = 0;
    bool running_ = false;
};

} // namespace pinwheel::detail
