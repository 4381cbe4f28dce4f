#include <pinwheel/core/detail/host.hpp>

#include "loop/loop.hpp"

namespace pinwheel::detail {

void setStopPartner(StopPartner* partner) noexcept { thisLoop->setStopPartner(partner); }

void registerQueueIdler(QueueIdler& idler) { thisLoop->idlers().add(idler); }

std::shared_ptr<LiveStats> sharedLiveStats() noexcept { return thisLoop->liveStats(); }

const std::shared_ptr<Inbox>& sharedInbox() { return thisLoop->inboxOrThrow(); }

WorkSlice::WorkSlice() noexcept { thisLoop->time().charge(Phase::Busy); }

bool WorkSlice::extend() noexcept {
    // The clock is read after 1, 4, 16 and 64 items: often enough for slow ones, and next to free for quick ones.
    constexpr unsigned mostItems = 256;
    if (nextCheck_ < mostItems && thisLoop->time().stepLength() < thisLoop->slice()) {
        nextCheck_ *= 4;
        return true;
    }
    taken_ = nextCheck_ = mostItems;
    return false;
}

} // namespace pinwheel::detail
