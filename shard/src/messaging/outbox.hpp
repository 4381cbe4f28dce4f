#pragma once

#include "messaging/doorbell.hpp"
#include "messaging/ring.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/observe/counters.hpp>

#include <array>
#include <memory>
#include <span>
#include <vector>

namespace pinwheel::detail {

/// The sending half of a mailbox's transport: the rings from this shard, and what waits for room in them. Its shard's
/// thread only.
///
/// Each call uses the ring of `thisGroup`. A message runs in the group of its ring, so its answer goes back in that
/// group's ring.
///
/// A message is visible as soon as it is pushed, and a receiver known to have stopped polling is told at once. Only a
/// receiver that stops at that very moment is missed. `flush` catches that case, with one fence for the whole batch.
class Outbox : NonCopyable {
public:
    Outbox(unsigned shard, std::span<Doorbell> doorbells, unsigned ringCapacity);

    /// Whether a message would go straight into the ring.
    [[nodiscard, gnu::always_inline]] bool hasRoom(unsigned shard) { return destinationFor(shard).hasRoom(); }

    /// False if there is no room.
    [[nodiscard, gnu::always_inline]] bool trySend(unsigned shard, const Message& message) {
        Destination& destination = destinationFor(shard);
        if (!destination.hasRoom()) return false;
        push(destination, message);
        return true;
    }

    /// Sends after all that is queued for `shard`. Waits for room.
    [[nodiscard, gnu::always_inline]] Result<void> send(unsigned shard, const Message& message, Deadline deadline,
                                                        const char* what) {
        const bool sent = trySend(shard, message);
        if (sent) [[likely]]
            return {};
        return waitToSend(destinationFor(shard), message, deadline, what);
    }

    /// Makes the ring to `shard`, if there is none yet. False if there is no memory for it.
    [[nodiscard, gnu::always_inline]] bool tryOpen(unsigned shard) noexcept {
        return find(shard) != nullptr || tryOpenDestination(shard);
    }

    /// Never waits: without room, the message is held in `place`, ahead of waiting senders. For replies and
    /// cancellations, which are bounded by the calls under way, and on which room may itself depend. The ring must
    /// exist.
    [[gnu::always_inline]] void sendAtOnce(unsigned shard, const Message& message, HeldMessage& place) noexcept {
        Destination& destination = *find(shard);
        if (destination.hasRoom()) [[likely]] {
            push(destination, message);
        } else {
            place = {.message = message, .next = nullptr, .number = 0, .isOnHeap = false};
            hold(destination, place);
        }
    }

    /// As above, with the ring and the place made as they are needed.
    void sendAtOnce(unsigned shard, const Message& message);

    /// A hint that a message for `shard` is likely soon.
    void expectToSend(unsigned shard) const noexcept {
        if (const Destination* destination = find(shard)) destination->ring.prefetchSlot(0);
    }

    [[nodiscard]] bool needsFlush() const noexcept { return !unflushed_.empty(); }
    /// Notifies each shard that has been sent a message since the last flush. Must follow a fence.
    void flush() noexcept;

    /// Whether any message or sender is waiting for room.
    [[nodiscard]] bool congested() const noexcept { return !congested_.empty(); }
    /// Moves waiting messages into the room that has appeared. True if it moved any.
    bool relieveCongestion() noexcept;
    [[nodiscard]] bool canRelieveCongestion() noexcept;

    /// The number of the last message that had to be held.
    [[nodiscard]] std::uint64_t lastHeldNumber() const noexcept { return lastHeldNumber_; }
    /// Whether another group than `thisGroup` still has a message held whose number is `last` or less.
    [[nodiscard]] bool otherGroupHoldsUpTo(std::uint64_t last) const noexcept;

    /// Whether every message has been taken from its ring. If not, asks the receiver for a wake-up.
    [[nodiscard]] bool allTaken() noexcept;

private:
    /// A fiber that waits for room.
    struct Sender : Waiter {
        explicit Sender(const Message& waiting) noexcept : message{waiting} {}
        const Message& message;
    };

    /// One group's ring to one shard, and what waits for room in that ring. It is made at the first message.
    struct Destination {
        Ring ring;
        Doorbell& doorbell;
        bool unflushed = false;
        bool congested = false;
        HeldMessage* firstHeld = nullptr;
        HeldMessage* lastHeld = nullptr;
        WaitQueue senders;

        [[nodiscard]] bool holdsAny() const noexcept { return firstHeld != nullptr; }
        [[nodiscard, gnu::always_inline]] bool hasRoom() noexcept { return !congested && ring.hasRoom(); }
    };

    /// One group's destinations, by shard.
    using Routes = std::vector<Destination*>;

    /// Null if there is no ring yet.
    [[nodiscard, gnu::always_inline]] Destination* find(unsigned shard) const noexcept {
        return routesByGroup_[indexOf(thisGroup)][shard];
    }
    [[nodiscard, gnu::always_inline]] Destination& destinationFor(unsigned shard) {
        Destination* destination = find(shard);
        return destination != nullptr ? *destination : openDestination(shard);
    }
    Destination& openDestination(unsigned shard);
    [[nodiscard, gnu::noinline]] bool tryOpenDestination(unsigned shard) noexcept;

    [[gnu::always_inline]] void push(Destination& destination, const Message& message) noexcept {
        // An unflushed ring is getting a stream of messages, so fetch a later slot. Any further ahead than three, and
        // the receiver's prefetcher takes the line back.
        if (destination.unflushed) destination.ring.prefetchSlot(3);
        destination.ring.push(message);
        sent_.add();
        destination.doorbell.notify(destination.ring);
        if (destination.unflushed) return;
        destination.unflushed = true;
        unflushed_.push_back(&destination);
    }

    [[nodiscard]] Result<void> waitToSend(Destination& destination, const Message& message, Deadline deadline,
                                          const char* what);
    void hold(Destination& destination, HeldMessage& held) noexcept;
    void pushFirstHeld(Destination& destination) noexcept;
    /// Held messages first, then those of waiting senders. True if it pushed any.
    bool pushWaiting(Destination& destination) noexcept;
    void markCongested(Destination& destination) noexcept;

    std::vector<std::unique_ptr<Destination>> destinations_;
    std::vector<Destination*> unflushed_;
    std::vector<Destination*> congested_;
    std::span<Doorbell> doorbells_;
    unsigned shard_;
    unsigned ringCapacity_;
    RelaxedCounter& sent_ = shardCounter<&ShardUtilization::messagesOut>();
    Routes noRoutes_;            ///< All null.
    std::vector<Routes> routes_; ///< Of the groups that have sent.
    /// Points into `routes_`, or at `noRoutes_` until the group first sends.
    std::array<Destination**, maxGroups> routesByGroup_;
    std::uint64_t lastHeldNumber_ = 0;
};

} // namespace pinwheel::detail
