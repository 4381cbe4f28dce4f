#include "broadcast/topics.hpp"

#include <pinwheel/shard/detail/messaging/post.hpp>
#include <pinwheel/shard/this_shard.hpp>

#include <stdexcept>

namespace pinwheel::detail {
namespace {

constexpr const char* publishing = "Broadcast::publish";

/// Returns when the ring to `shard` has had room for this fiber. A full ring is waited for by sending an empty message.
Result<void> awaitTurnInRing(unsigned shard, Deadline deadline) {
    const bool isFree = PINWHEEL_TRY(hasRoom(shard, publishing));
    if (isFree) return {};
    return send(shard, Message::of([]() noexcept {}), deadline, publishing);
}

struct BroadcastDelivery {
    std::shared_ptr<LocalTopic> local;
    std::uint64_t nextNumber;

    void operator()() const noexcept { local->deliverBefore(nextNumber); }
};

} // namespace

/// All the waiting comes before the value is in the chain, so a call that gives up leaves no shard with it. A ring may
/// be full again by then, but only this one message of the fiber is held for it: the next call waits behind that.
Result<void> publish(Topics& topics, std::string_view topic, PublishedValue value, Deadline deadline) {
    if (!value) throw std::invalid_argument{"Broadcast::publish was given a null pointer"};
    const MaybeYieldAfter fairness{publishing, Cost::SystemCall}; // delivery takes time for each subscriber
    const unsigned self = thisShard();
    for (const unsigned shard : topics.shardsOf(topic)) {
        if (shard != self) PINWHEEL_TRY(awaitTurnInRing(shard, deadline));
    }

    Topics::Publication publication = topics.append(topic, value);
    std::shared_ptr<LocalTopic> here;
    for (std::shared_ptr<LocalTopic>& local : publication.audience) {
        const unsigned shard = local->shard();
        if (shard == self) {
            here = std::move(local);
            continue;
        }
        Post<BroadcastDelivery> post{std::in_place, BroadcastDelivery{std::move(local), publication.nextNumber}};
        const bool isSent = sendAtOnce(shard, post.message());
        if (isSent) post.sent();
    }
    if (here) here->deliverBefore(publication.nextNumber);
    return {};
}

} // namespace pinwheel::detail
