#include <pinwheel/core/detail/host.hpp>

#include "loop/reactor_state.hpp"

namespace pinwheel::detail {

void registerQueueIdler(QueueIdler& idler) { thisReactor->idlers.add(idler); }

std::shared_ptr<LiveStats> sharedLiveStats() noexcept { return thisReactor->liveStats; }

const std::shared_ptr<Inbox>& sharedInbox() { return thisReactor->inboxOrThrow(); }

} // namespace pinwheel::detail
