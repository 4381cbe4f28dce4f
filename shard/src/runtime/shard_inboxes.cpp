#include "runtime/shard_inboxes.hpp"

#include "runtime/shard.hpp"

namespace pinwheel::detail {

Result<void> ShardInboxes::postWhenRoom(unsigned shard, std::move_only_function<void()> function, Deadline deadline) {
    Destination& destination = destinationOrThrow(shard);
    const MaybeYieldAfterIfFiber fairness{"Runtime::postTo"};
    std::monostate token;
    const Result<void> room = destination.tokens.sendWithoutYield(token, deadline);
    if (!room) return room.error() == Error::Closed ? failure(Error::Stopped) : room;

    try {
        return post(shard, [&destination, function = std::move(function)]() mutable {
            destination.releaseToken();
            function();
        });
    } catch (...) {
        destination.releaseToken();
        throw;
    }
}

void ShardInboxes::requestStop() noexcept {
    const bool wasStopping = isStopping_.exchange(true, std::memory_order_relaxed);
    if (wasStopping) return;
    for (Destination& destination : destinations_) {
        (void)destination.inbox->post(Inbox::Accepts::Work,
                                      destination.stopRequest); // refused only if already stopping
        destination.tokens.close();
    }
}

ShardInboxes::Destination& ShardInboxes::destinationOrThrow(unsigned shard) {
    if (shard >= destinations_.size()) refuseShardNumber(shard, static_cast<unsigned>(destinations_.size()), "Runtime");
    return destinations_[shard];
}

} // namespace pinwheel::detail
