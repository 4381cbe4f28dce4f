#pragma once

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/shard/detail/messaging/message.hpp>

#include <atomic>
#include <cstdint>
#include <vector>

namespace pinwheel::detail {

class Ring;

/// What a receiver keeps for one ring. It lies in the ring, so that receiving needs no memory.
///
/// As LoopWork it stands for the ring's messages, which stay in the ring until their group has its turn.
class RingReader final : public LoopWork {
public:
    RingReader(Ring& ring, GroupId group) noexcept : LoopWork{group}, ring_{ring} {}

    bool wasActive = true;      ///< Since the last sweep.
    bool hasFreedSlots = false; ///< Since the last flush.

    // The messages that the ring had at `InboundRings::recordBacklog`.
    std::uint32_t backlogStart = 0;
    std::uint32_t backlogSize = 0;

private:
    void runDeferred() noexcept override;

    Ring& ring_;
};

/// One scheduling group's messages from one shard to one other. Since each group has rings of its own, a group that
/// must wait for its turn holds up only its own messages and senders.
///
/// Each slot carries a stamp, so passing a message moves one cache line. The Link is for the receiver's list of rings.
///
/// Positions count up for ever and wrap at 2^32. The fields are grouped into cache lines by who writes them.
class Ring : public Link, NonCopyable {
public:
    Ring(unsigned sender, GroupId group, unsigned capacity)
        : from{sender}, mask_{capacity - 1}, slots_(capacity), reader_{*this, group} {}

    // For the sender.

    [[nodiscard]] bool hasRoom() noexcept {
        if (tail_ - knownHead_ <= mask_) [[likely]]
            return true;
        knownHead_ = head_.load(std::memory_order_acquire);
        return tail_ - knownHead_ <= mask_;
    }
    [[nodiscard]] bool allTaken() const noexcept { return head_.load(std::memory_order_acquire) == tail_; }

    /// Starts to take a slot's line from the receiver's cache, so that a later push to that slot need not wait.
    void prefetchSlot(std::uint32_t ahead) const noexcept {
#ifdef __x86_64__
        // By default, compilers turn the builtin into a prefetch for reading.
        asm volatile("prefetchw %0" : : "m"(slots_[(tail_ + ahead) & mask_]));
#else
        __builtin_prefetch(&slots_[(tail_ + ahead) & mask_], 1);
#endif
    }
    [[gnu::always_inline]] void push(const Message& message) noexcept {
        Slot& slot = slots_[tail_ & mask_];
        slot.handler = message.handler;
        slot.call = message.call;
        Message::copy(slot.payload, message.payload);
        slot.kind = message.kind;
        slot.activity = message.activity;

        ++tail_;
        slot.stamp.store(tail_, std::memory_order_release);
    }

    // For the receiver.

    [[nodiscard]] RingReader& reader() noexcept { return reader_; }
    [[nodiscard]] const RingReader& reader() const noexcept { return reader_; }

    [[nodiscard]] bool hasMessage() const noexcept {
        const std::uint32_t head = head_.load(std::memory_order_relaxed);
        return slots_[head & mask_].stamp.load(std::memory_order_acquire) == head + 1;
    }
    /// The position of the next message.
    [[nodiscard]] std::uint32_t head() const noexcept { return head_.load(std::memory_order_relaxed); }
    /// The position after the last message that is in the ring now.
    [[nodiscard]] std::uint32_t end() const noexcept {
        std::uint32_t position = head();
        while (slots_[position & mask_].stamp.load(std::memory_order_acquire) == position + 1) ++position;
        return position;
    }
    [[nodiscard]] MessageKind nextKind() const noexcept {
        return slots_[head_.load(std::memory_order_relaxed) & mask_].kind;
    }

    /// Frees the slot at once, before the message runs: a call that waits must not hold up the ring.
    [[gnu::always_inline]] void pop(Message& message) noexcept {
        const std::uint32_t head = head_.load(std::memory_order_relaxed);
        const Slot& slot = slots_[head & mask_];
        message.handler = slot.handler;
        message.call = slot.call;
        message.payload = slot.payload;
        message.kind = slot.kind;
        message.activity = slot.activity;

        head_.store(head + 1, std::memory_order_release);
    }

    const unsigned from; ///< The sender's shard.

    /// The receiver polls this ring, or has been told to at its doorbell. Whoever sets the flag must make that true.
    /// The receiver clears the flag with release, which hands `nextPending` to whoever sets the flag next.
    std::atomic<bool> isPolled = false;
    /// The sender wants to be woken when a message is taken. Ordered by the mailboxes' fences.
    std::atomic<bool> senderWaits = false;
    Ring* nextPending = nullptr; ///< The link in the doorbell's stack.

private:
    struct alignas(64) Slot {
        // A Message, field by field, so that the stamp can go where a Message has padding.
        decltype(Message::handler) handler = nullptr;
        PendingCall* call = nullptr;
        decltype(Message::payload) payload{};
        MessageKind kind{};
        ActivityId activity{};

        /// The position plus one. Released by `push`, acquired by `hasMessage`.
        std::atomic<std::uint32_t> stamp = 0;
    };
    static_assert(sizeof(Slot) == 64);

    const std::uint32_t mask_;
    std::vector<Slot> slots_;

    alignas(64) std::uint32_t tail_ = 0;
    std::uint32_t knownHead_ = 0;

    /// Released by `pop`; the sender acquires it before it reuses a slot.
    alignas(64) std::atomic<std::uint32_t> head_ = 0;

    alignas(64) RingReader reader_;
};

} // namespace pinwheel::detail
