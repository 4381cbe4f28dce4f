#include "messaging/outbox.hpp"

#include <algorithm>
#include <bit>

namespace pinwheel::detail {

Outbox::Outbox(unsigned shard, std::span<Doorbell> doorbells, unsigned ringCapacity)
    : doorbells_{doorbells}, shard_{shard}, ringCapacity_{ringCapacity}, noRoutes_(doorbells.size()) {
    routesByGroup_.fill(noRoutes_.data());
}

Outbox::Destination& Outbox::openDestination(unsigned shard) {
    Destination**& routes = routesByGroup_[indexOf(thisGroup)];
    if (routes == noRoutes_.data()) routes = routes_.emplace_back(noRoutes_.size()).data();

    // With room for every destination in each list, sending needs no memory.
    const std::size_t room = std::bit_ceil(destinations_.size() + 1);
    destinations_.reserve(room);
    unflushed_.reserve(room);
    congested_.reserve(room);

    // NOLINTNEXTLINE(modernize-make-unique): a Ring cannot move
    destinations_.emplace_back(new Destination{{shard_, thisGroup, ringCapacity_}, doorbells_[shard]});
    routes[shard] = destinations_.back().get();
    return *routes[shard];
}

bool Outbox::tryOpenDestination(unsigned shard) noexcept {
    try {
        openDestination(shard);
        return true;
    } catch (const std::bad_alloc&) {
        return false;
    }
}

void Outbox::sendAtOnce(unsigned shard, const Message& message) {
    Destination& destination = destinationFor(shard);
    if (destination.hasRoom()) {
        push(destination, message);
    } else {
        hold(destination, *new HeldMessage{.message = message, .next = nullptr, .number = 0, .isOnHeap = true});
    }
}

Result<void> Outbox::waitToSend(Destination& destination, const Message& message, Deadline deadline, const char* what) {
    Sender sender{message};
    destination.senders.push(sender);
    markCongested(destination);
    return wait(sender, deadline, what);
}

void Outbox::hold(Destination& destination, HeldMessage& held) noexcept {
    ++lastHeldNumber_;
    held.number = lastHeldNumber_;
    if (destination.holdsAny()) {
        destination.lastHeld->next = &held;
    } else {
        destination.firstHeld = &held;
    }
    destination.lastHeld = &held;
    markCongested(destination);
}

void Outbox::pushFirstHeld(Destination& destination) noexcept {
    const HeldMessage held = *destination.firstHeld; // a copy, since the push hands the place to the receiver
    if (held.isOnHeap) delete destination.firstHeld;
    destination.firstHeld = held.next;
    push(destination, held.message);
}

void Outbox::markCongested(Destination& destination) noexcept {
    if (destination.congested) return;
    destination.congested = true;
    congested_.push_back(&destination);
    destination.ring.senderWaits.store(true, std::memory_order_relaxed);
}

void Outbox::flush() noexcept {
    for (Destination* destination : unflushed_) {
        destination->unflushed = false;
        destination->doorbell.notify(destination->ring);
    }
    unflushed_.clear();
}

bool Outbox::pushWaiting(Destination& destination) noexcept {
    bool moved = false;
    while (destination.holdsAny() && destination.ring.hasRoom()) {
        pushFirstHeld(destination);
        moved = true;
    }
    while (!destination.holdsAny() && !destination.senders.empty() && destination.ring.hasRoom()) {
        auto& sender = static_cast<Sender&>(destination.senders.front());
        push(destination, sender.message);
        sender.complete();
        moved = true;
    }
    return moved;
}

bool Outbox::relieveCongestion() noexcept {
    bool moved = false;
    for (Destination* destination : congested_) {
        moved |= pushWaiting(*destination);
        destination->congested = destination->holdsAny() || !destination->senders.empty();
        if (!destination->congested) destination->ring.senderWaits.store(false, std::memory_order_relaxed);
    }
    std::erase_if(congested_, [](const Destination* destination) { return !destination->congested; });
    return moved;
}

bool Outbox::canRelieveCongestion() noexcept {
    return std::ranges::any_of(congested_, [](Destination* destination) { return destination->ring.hasRoom(); });
}

bool Outbox::otherGroupHoldsUpTo(std::uint64_t last) const noexcept {
    return std::ranges::any_of(congested_, [&](const Destination* destination) {
        const bool isOfOtherGroup = destination->ring.reader().group() != thisGroup;
        return isOfOtherGroup && destination->holdsAny() && destination->firstHeld->number <= last;
    });
}

bool Outbox::allTaken() noexcept {
    if (congested()) return false;
    for (const std::unique_ptr<Destination>& destination : destinations_) {
        if (destination->ring.allTaken()) continue;
        destination->ring.senderWaits.store(true, std::memory_order_relaxed);
        fullFence(); // pairs with the receiver's, between taking a message and reading `senderWaits`
        if (!destination->ring.allTaken()) return false;
    }
    return true;
}

} // namespace pinwheel::detail
