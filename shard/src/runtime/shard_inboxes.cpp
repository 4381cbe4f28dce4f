#include "runtime/shard_inboxes.hpp"

#include "runtime/shard.hpp"

namespace pinwheel::detail {

Result<void> ShardInboxes::postWhenRoom(unsigned shard, std::move_only_function<void()> function, Deadline deadline) {
    Entrance& entrance = entranceOrThrow(shard);
    const MaybeYieldAfterIfFiber fairness{"Runtime::postTo"};
    std::monostate token;
    const Result<void> room = entrance.tokens.sendWithoutYield(token, deadline);
    if (!room) return room.error() == Error::Closed ? failure(Error::Stopped) : room;

    try {
        return post(shard, [&entrance, function = std::move(function)]() mutable {
            entrance.releaseToken();
            function();
        });
    } catch (...) {
        entrance.releaseToken();
        throw;
    }
}

void ShardInboxes::requestStop() noexcept {
    const bool wasStopping = isStopping_.exchange(true, std::memory_order_relaxed);
    if (wasStopping) return;
    for (Entrance& entrance : entrances_) {
        (void)entrance.inbox->post(Inbox::Accepts::Work, entrance.stopRequest); // refused only if already stopping
        entrance.tokens.close();
    }
}

ShardInboxes::Entrance& ShardInboxes::entranceOrThrow(unsigned shard) {
    if (shard >= entrances_.size()) refuseShardNumber(shard, static_cast<unsigned>(entrances_.size()), "Runtime");
    return entrances_[shard];
}

} // namespace pinwheel::detail
