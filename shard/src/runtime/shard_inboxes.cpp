#include "runtime/shard_inboxes.hpp"

#include "runtime/shard.hpp"

#include <stdexcept>

namespace pinwheel::detail {

Result<void> ShardInboxes::postWhenRoom(unsigned shard, std::move_only_function<void()> function, Deadline deadline) {
    Destination& destination = destinationOrThrow(shard);
    const MaybeYieldAfterIfFiber fairness{"Runtime::postTo"};
    Tokens* tokens = tokensOfThisGroup(destination);
    if (tokens == nullptr) return failure(Error::Stopped);
    std::monostate token;
    const Result<void> room = tokens->channel.sendWithoutYield(token, deadline);
    if (!room) return room.error() == Error::Closed ? failure(Error::Stopped) : room;

    try {
        return post(shard, [tokens, function = std::move(function)]() mutable {
            tokens->release();
            function();
        });
    } catch (...) {
        tokens->release();
        throw;
    }
}

void ShardInboxes::requestStop() noexcept {
    const bool wasStopping = isStopping_.exchange(true, std::memory_order_relaxed);
    if (wasStopping) return;
    for (Destination& destination : destinations_) {
        (void)destination.inbox->post(Inbox::Accepts::Work,
                                      destination.stopRequest); // refused only if already stopping
        const std::lock_guard lock{destination.mutex};
        for (auto& [group, tokens] : destination.tokensByGroup) tokens.channel.close();
    }
}

ShardInboxes::Tokens* ShardInboxes::tokensOfThisGroup(Destination& destination) {
    const std::lock_guard lock{destination.mutex};
    return isStopping() ? nullptr : &destination.tokensByGroup[thisGroup];
}

ShardInboxes::Destination& ShardInboxes::destinationOrThrow(unsigned shard) {
    if (!isSimulated_ && platform().isSimulated()) {
        throw std::logic_error{"a real Runtime cannot be used in a simulation; make the Runtime inside the body"};
    }
    if (shard >= destinations_.size()) refuseShardNumber(shard, static_cast<unsigned>(destinations_.size()), "Runtime");
    return destinations_[shard];
}

} // namespace pinwheel::detail
