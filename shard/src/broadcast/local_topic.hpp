#pragma once

// The subscribers of a topic should all see one order, though its values come from many shards and scheduling groups,
// whose rings overtake each other. So the order is not that of the messages. Each value is added to one chain, under
// the topic's lock, and a message only tells a shard how far along the chain it may read.
//
// The invariant: a link is filled before any shard is told its number, and never changes again. So shards read the
// chain with no lock. Each shard that the topic had at that moment passes the link once, and the last frees it.

#include <pinwheel/shard/detail/broadcast/subscriber.hpp>
#include <pinwheel/shard/detail/runtime/instances.hpp>

#include <atomic>
#include <iterator>
#include <string>
#include <utility>

namespace pinwheel::detail {

struct ChainLink {
    PublishedValue value;
    ChainLink* next = nullptr;
    std::atomic<std::size_t> readersLeft = 0;
};

/// Shards of different runtimes cannot reach each other, so each runtime has its own topics.
using TopicKey = std::pair<RuntimeSerial, std::string>;

/// One shard's subscribers of one topic, and its place in the chain. That shard's thread only, unless a call says
/// otherwise. Messages share it, so any thread may destroy it.
class LocalTopic : NonCopyable {
public:
    /// `next` is the link that will have the value numbered `nextNumber`.
    LocalTopic(TopicKey key, unsigned shard, ChainLink* next, std::uint64_t nextNumber) noexcept
        : key_{std::move(key)}, shard_{shard}, next_{next}, nextNumber_{nextNumber} {}
    /// Passes the links for which no message came, as when there was no memory for one.
    ~LocalTopic() { deliverBefore(endNumber_); }

    // Any thread.
    [[nodiscard]] const TopicKey& key() const noexcept { return key_; }
    [[nodiscard]] unsigned shard() const noexcept { return shard_; }

    void add(Subscriber& subscriber) noexcept { subscribers_.push_back(subscriber); }
    [[nodiscard]] bool hasSubscribers() const noexcept { return !subscribers_.empty(); }
    /// The values from that number on do not count this shard as a reader.
    void endAt(std::uint64_t number) noexcept { endNumber_ = number; }

    /// Offers the values below that number to the subscribers, unless that has been done.
    void deliverBefore(std::uint64_t number) noexcept {
        while (nextNumber_ < number) {
            ChainLink* link = next_;
            offerToAll(link->value);
            next_ = link->next;
            ++nextNumber_;
            const std::size_t readers = link->readersLeft.fetch_sub(1, std::memory_order_acq_rel);
            if (readers == 1) delete link;
        }
    }

private:
    /// Thousands of stacks fit in neither the cache nor the TLB, so each is fetched some offers ahead.
    void offerToAll(const PublishedValue& value) noexcept {
        constexpr int distance = 8;
        auto ahead = subscribers_.begin();
        std::ranges::advance(ahead, distance, subscribers_.end());
        for (Subscriber& subscriber : subscribers_) {
            if (ahead != subscribers_.end()) {
                ahead->prefetchWaiter();
                ++ahead;
            }
            subscriber.offer(nextNumber_, value);
        }
    }

    const TopicKey key_;
    const unsigned shard_;
    List<Subscriber> subscribers_;
    ChainLink* next_;
    std::uint64_t nextNumber_;
    std::uint64_t endNumber_ = 0;
};

} // namespace pinwheel::detail
