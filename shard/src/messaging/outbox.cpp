#include "messaging/outbox.hpp"

#include <algorithm>

namespace pinwheel::detail {

Outbox::Outbox(unsigned shard, std::span<Doorbell> doorbells, unsigned ringCapacity)
    : lanes_(doorbells.size()), doorbells_{doorbells}, shard_{shard}, ringCapacity_{ringCapacity} {
    unflushed_.reserve(doorbells.size());
    congested_.reserve(doorbells.size());
}

Outbox::Lane& Outbox::openLane(unsigned shard) {
    // NOLINTNEXTLINE(modernize-make-unique): a Ring cannot move
    lanes_[shard].reset(new Lane{{shard_, ringCapacity_}, doorbells_[shard]});
    return *lanes_[shard];
}

bool Outbox::tryOpenLane(unsigned shard) noexcept {
    try {
        openLane(shard);
        return true;
    } catch (const std::bad_alloc&) {
        return false;
    }
}

void Outbox::sendAtOnce(unsigned shard, const Message& message) {
    Lane& lane = laneTo(shard);
    if (lane.hasRoom()) {
        push(lane, message);
    } else {
        hold(lane, *new HeldMessage{message, nullptr, true});
    }
}

Result<void> Outbox::waitToSend(Lane& lane, const Message& message, Deadline deadline, const char* what) {
    Sender sender{message};
    lane.senders.push(sender);
    markCongested(lane);
    return wait(sender, deadline, what);
}

void Outbox::hold(Lane& lane, HeldMessage& held) noexcept {
    if (lane.holdsAny()) {
        lane.lastHeld->next = &held;
    } else {
        lane.firstHeld = &held;
    }
    lane.lastHeld = &held;
    markCongested(lane);
}

void Outbox::pushFirstHeld(Lane& lane) noexcept {
    const HeldMessage held = *lane.firstHeld; // a copy, since the push hands its place to the receiver
    if (held.isOnHeap) delete lane.firstHeld;
    lane.firstHeld = held.next;
    push(lane, held.message);
}

void Outbox::markCongested(Lane& lane) noexcept {
    if (std::exchange(lane.congested, true)) return;
    congested_.push_back(&lane);
    lane.ring.senderWaits.store(true, std::memory_order_relaxed);
}

void Outbox::flush() noexcept {
    for (Lane* lane : unflushed_) {
        lane->unflushed = false;
        lane->doorbell.ringFor(lane->ring);
    }
    unflushed_.clear();
}

bool Outbox::relieveCongestion() noexcept {
    bool moved = false;
    for (Lane* lane : congested_) {
        for (; lane->holdsAny() && lane->ring.hasRoom(); moved = true) pushFirstHeld(*lane);
        for (; !lane->holdsAny() && !lane->senders.empty() && lane->ring.hasRoom(); moved = true) {
            auto& sender = static_cast<Sender&>(lane->senders.front());
            push(*lane, sender.message);
            sender.complete();
        }
        lane->congested = lane->holdsAny() || !lane->senders.empty();
        if (!lane->congested) lane->ring.senderWaits.store(false, std::memory_order_relaxed);
    }
    std::erase_if(congested_, [](const Lane* lane) { return !lane->congested; });
    return moved;
}

bool Outbox::canRelieveCongestion() noexcept {
    return std::ranges::any_of(congested_, [](Lane* lane) { return lane->ring.hasRoom(); });
}

bool Outbox::allTaken() noexcept {
    if (congested()) return false;
    for (const std::unique_ptr<Lane>& lane : lanes_) {
        if (!lane || lane->ring.allTaken()) continue;
        lane->ring.senderWaits.store(true, std::memory_order_relaxed);
        fullFence(); // pairs with the receiver's, between taking a message and reading `senderWaits`
        if (!lane->ring.allTaken()) return false;
    }
    return true;
}

} // namespace pinwheel::detail
