#pragma once

#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/detail/sched/fair_shares.hpp>
#include <pinwheel/core/detail/sched/loop_work.hpp>
#include <pinwheel/core/detail/sched/run_queue.hpp>

#include <array>
#include <memory>

namespace pinwheel::detail {

class StepTimer;

/// What one group has on one reactor. It is made when the group first has work there.
struct GroupQueue : NonCopyable {
    GroupQueue(GroupAccount& itsAccount, Cycles sampleGap) : account{itsAccount}, runnablesWhileInactive{sampleGap} {}

    [[nodiscard]] GroupId group() const noexcept { return account.group; }

    GroupAccount& account;
    RunQueue runnablesWhileInactive;
    int batchSize = 1; ///< For the loop, which sizes each group's batches by that group's own fibers.
    List<LoopWork> deferred;
    std::uint64_t deferredBacklogEnd = 0; ///< The number of the last deferred work that the group's deadlines wait for.
    Cycles settledBusy = 0;               ///< As much of the account's busy time as the policy has been told of.
};

/// One reactor's queues, one for each group, and whose turn it is. Its reactor's thread only.
///
/// One group is *active*. Only its work runs, so a switch between fibers need not think of groups. Every other group
/// that has work is *waiting* in the policy. While none is, the policy is not consulted or even told the time, so a
/// group that is alone pays nothing for the others' existence. The active group's run queue is moved into this object,
/// since one more pointer to follow would slow each switch.
class GroupQueues : NonCopyable {
public:
    GroupQueues(LiveStats& liveStats, StepTimer& steps);

    [[nodiscard]] GroupQueue& active() const noexcept { return *active_; }
    [[nodiscard]] RunQueue& activeRunnables() noexcept { return activeRunnables_; }
    [[nodiscard]] bool isActive(GroupId group) const noexcept { return group == activeGroup_; }
    [[nodiscard]] bool anyIsWaiting() const noexcept { return policy_.anyIsWaiting(); }
    [[nodiscard]] std::span<const GroupId> waiting() const noexcept { return policy_.waiting(); }
    [[nodiscard]] bool hasWork() const noexcept { return activeHasWork() || anyIsWaiting(); }

    /// Whether another group has work, or has a fiber or a task that input could wake.
    [[nodiscard]] bool activeHasRivals() const noexcept { return slotsOfRivals_ != 0 || anyIsWaiting(); }
    /// Whether a group that is owed more than the active one has woken during this turn.
    [[nodiscard]] bool rivalHasWoken() const noexcept { return rivalHasWoken_; }

    /// The queue of a group that has been opened.
    [[nodiscard]] GroupQueue& operator[](GroupId group) const noexcept { return *queues_[indexOf(group)]; }
    /// Null if the group has not been opened.
    [[nodiscard]] GroupQueue* find(GroupId group) const noexcept { return queues_[indexOf(group)].get(); }
    /// Makes the group's queue, if there is none. Throws `std::bad_alloc`.
    GroupQueue& open(GroupId group) { return queues_[indexOf(group)] ? (*this)[group] : makeQueue(group); }

    /// Makes room for one more fiber or task in the group's queue, so that queueing it can never fail.
    void reserveSlot(GroupId group) {
        if (isActive(group)) [[likely]] {
            activeRunnables_.reserveSlot();
        } else {
            reserveSlotOfRival(group);
        }
    }
    void releaseSlot(GroupId group) noexcept {
        if (isActive(group)) [[likely]] {
            activeRunnables_.releaseSlot();
        } else {
            (*this)[group].runnablesWhileInactive.releaseSlot();
            --slotsOfRivals_;
        }
    }

    [[nodiscard]] bool anySlotIsReserved() const noexcept {
        return activeRunnables_.slotsReserved() + slotsOfRivals_ != 0;
    }

    /// Must follow the adding of work to a group that may not be the active one.
    void workAdded(GroupQueue& queue) noexcept;

    /// Begins a turn, and gives the group that is owed it. There must be work.
    GroupQueue& beginTurn() noexcept;
    /// Makes a group the active one, whether or not it is owed a turn. The time from here on is that group's.
    void enter(GroupQueue& queue) noexcept;
    /// `enter`, for the group that is active already.
    void enterActive() noexcept;
    /// Whether the active group is owed more than all that wait.
    [[nodiscard]] bool activeIsOwed() noexcept;

    /// From one call to the other, the group has the most shares that there can be, on this reactor. The calls nest.
    void beginBoost(GroupId group) noexcept;
    void endBoost(GroupId group) noexcept;

    // Timing the waits that the sampler chooses.

    /// What the loop finds may have been ready since it last looked. So each wait from now on starts this much earlier.
    void backdateWaitsBy(Cycles length) noexcept { backdating_ = length; }
    [[nodiscard]] Cycles startOfNewWait() const noexcept;
    [[gnu::cold]] void beginTiming(RunQueue& queue) noexcept;
    [[gnu::cold]] void endTiming(Runnable& runnable) noexcept;
    /// Counts a wait that ends now in the group's histogram.
    void recordWait(GroupQueue& queue, TimedWait wait) const noexcept;

    /// A stop must not wait for a group with few shares. So from its beginning to the end of the run, all are equal.
    void beginStop() noexcept;
    void endRun() noexcept {
        allAreEqual_ = false;
        backdating_ = 0;
    }

private:
    [[gnu::noinline]] GroupQueue& makeQueue(GroupId group);
    [[gnu::noinline]] void reserveSlotOfRival(GroupId group);
    [[nodiscard]] bool activeHasWork() const noexcept {
        return !activeRunnables_.empty() || !active_->deferred.empty();
    }
    void enterOwedGroup() noexcept;
    void followChangesOfShares() noexcept;
    void activate(GroupQueue& queue) noexcept;
    /// Tells the policy of the time that the active group has had.
    void settle() noexcept;
    [[nodiscard]] unsigned effectiveShares(GroupId group) const noexcept;

    GroupId activeGroup_ = GroupId::Main;
    bool rivalHasWoken_ = false;
    bool allAreEqual_ = false;
    RunQueue activeRunnables_;
    GroupQueue* active_ = nullptr;
    std::size_t slotsOfRivals_ = 0; ///< Reserved in all queues but the active one.
    Cycles backdating_ = 0;
    std::uint64_t sharesVersion_ = 0; ///< As of the last `followChangesOfShares`.
    LiveStats& liveStats_;
    StepTimer& steps_;
    FairShares policy_;
    std::array<std::unique_ptr<GroupQueue>, maxGroups> queues_;
    std::array<unsigned, maxGroups> boosts_{};
};

} // namespace pinwheel::detail
