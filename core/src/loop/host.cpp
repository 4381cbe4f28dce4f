#include <pinwheel/core/detail/host.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {
namespace {

/// A deadline that is due passes the gate only after its group's backlog, and this one does nothing else.
struct BacklogMarker final : DeadlineTimer {
    explicit BacklogMarker(GroupId itsGroup) noexcept : group{itsGroup} {}
    void timeOut() noexcept override { waiter.complete(); }
    [[nodiscard]] GroupId waitingGroup() const noexcept override { return group; }
    [[nodiscard]] bool waitsForOtherGroups() const noexcept override { return false; }

    GroupId group;
    Waiter waiter;
};

} // namespace

void shutDownAfterDeferredWork() noexcept {
    thisReactor->deferred.runAll();
    shutdown();
}

void awaitMessagesOfOtherGroups() noexcept {
    for (const GroupId group : allGroups()) {
        if (!thisReactor->deadlines.hasArrivalsOutside(thisGroup)) return;
        if (group == thisGroup) continue;
        BacklogMarker marker{group};
        const GroupBoost boost{group};
        thisTimers->arm(marker, Clock::time_point::min());
        waitShielded(marker.waiter, "the messages of another scheduling group");
    }
}

void registerQueueIdler(QueueIdler& idler) { thisReactor->idlers.add(idler); }

std::shared_ptr<LiveStats> sharedLiveStats() noexcept { return thisReactor->liveStats; }

const std::shared_ptr<Inbox>& sharedInbox() { return thisReactor->inboxOrThrow(); }

} // namespace pinwheel::detail
