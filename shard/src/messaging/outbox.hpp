#pragma once

#include "messaging/doorbell.hpp"
#include "messaging/ring.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/observe/counters.hpp>

#include <memory>
#include <span>
#include <vector>

namespace pinwheel::detail {

/// The sending half of a mailbox: this shard's rings, and what waits for room in them. Its shard's thread only.
///
/// A message is visible as soon as it is pushed, and a receiver known to have stopped polling is told at once. Only one
/// that stops at that very moment is missed, and `flush` catches that, with one fence for the whole batch.
class Outbox : NonCopyable {
public:
    Outbox(unsigned shard, std::span<Doorbell> doorbells, unsigned ringCapacity);

    /// Whether a message would go straight into the ring.
    [[nodiscard, gnu::always_inline]] bool hasRoom(unsigned shard) { return laneTo(shard).hasRoom(); }

    /// False if there is no room.
    [[nodiscard, gnu::always_inline]] bool trySend(unsigned shard, const Message& message) {
        Lane& lane = laneTo(shard);
        if (!lane.hasRoom()) return false;
        push(lane, message);
        return true;
    }

    /// Sends after all that is queued for `shard`. Waits for room.
    [[nodiscard]] Result<void> send(unsigned shard, const Message& message, Deadline deadline, const char* what) {
        if (trySend(shard, message)) [[likely]]
            return {};
        return waitToSend(laneTo(shard), message, deadline, what);
    }

    /// Makes the ring to `shard`, if there is none yet. False if there is no memory for it.
    [[nodiscard, gnu::always_inline]] bool tryOpen(unsigned shard) noexcept {
        return lanes_[shard] || tryOpenLane(shard);
    }

    /// Never waits: without room, the message is held in `place`, ahead of waiting senders. For replies and
    /// cancellations, which are bounded by the calls under way, and on which room may itself depend. The ring must
    /// exist.
    [[gnu::always_inline]] void sendAtOnce(unsigned shard, const Message& message, HeldMessage& place) noexcept {
        Lane& lane = *lanes_[shard];
        if (lane.hasRoom()) [[likely]] {
            push(lane, message);
        } else {
            place = {message, nullptr, false};
            hold(lane, place);
        }
    }

    /// As above, with the ring and the place made as they are needed.
    void sendAtOnce(unsigned shard, const Message& message);

    /// A hint that a message for `shard` is likely soon.
    void expectToSend(unsigned shard) const noexcept {
        if (lanes_[shard]) lanes_[shard]->ring.claim(0);
    }

    [[nodiscard]] bool needsFlush() const noexcept { return !unflushed_.empty(); }
    /// Must follow a fence.
    void flush() noexcept;

    [[nodiscard]] bool congested() const noexcept { return !congested_.empty(); }
    /// Moves what waits into the room that has appeared. True if there was any.
    bool relieveCongestion() noexcept;
    [[nodiscard]] bool canRelieveCongestion() noexcept;

    /// Whether every message has been taken from its ring. If not, asks to be woken as they are.
    [[nodiscard]] bool allTaken() noexcept;

private:
    struct Sender : Waiter {
        explicit Sender(const Message& waiting) noexcept : message{waiting} {}
        const Message& message;
    };

    struct Lane {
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

    [[nodiscard]] Lane& laneTo(unsigned shard) { return lanes_[shard] ? *lanes_[shard] : openLane(shard); }
    Lane& openLane(unsigned shard);
    [[nodiscard, gnu::noinline]] bool tryOpenLane(unsigned shard) noexcept;

    [[gnu::always_inline]] void push(Lane& lane, const Message& message) noexcept {
        // In a stream of messages. Any further ahead, and the receiver's prefetcher takes the line back.
        if (lane.unflushed) lane.ring.claim(3);
        lane.ring.push(message);
        sent_.add();
        lane.doorbell.ringFor(lane.ring);
        if (!std::exchange(lane.unflushed, true)) unflushed_.push_back(&lane);
    }

    [[nodiscard]] Result<void> waitToSend(Lane& lane, const Message& message, Deadline deadline, const char* what);
    void hold(Lane& lane, HeldMessage& held) noexcept;
    void pushFirstHeld(Lane& lane) noexcept;
    void markCongested(Lane& lane) noexcept;

    std::vector<std::unique_ptr<Lane>> lanes_;
    std::vector<Lane*> unflushed_;
    std::vector<Lane*> congested_;
    std::span<Doorbell> doorbells_;
    unsigned shard_;
    unsigned ringCapacity_;
    RelaxedCounter& sent_ = shardCounter<&ShardUtilization::messagesOut>();
};

} // namespace pinwheel::detail
