#pragma once

#include "broadcast/local_topic.hpp"

#include <array>
#include <map>
#include <mutex>
#include <vector>

namespace pinwheel::detail {

/// What the copies of a Broadcast share: which shards have subscribers of which topic, and the end of each topic's
/// chain. `subscribe` never waits, and yet every later `publish` must know of it, so this is behind locks and not
/// behind messages. No call waits or runs users' code. Any shard.
class Topics : NonCopyable {
public:
    using Audience = std::vector<std::shared_ptr<LocalTopic>>;

    struct Membership {
        std::shared_ptr<LocalTopic> local;
        std::uint64_t nextNumber; ///< Of the next value to be published.
    };
    struct Publication {
        Audience audience;
        std::uint64_t nextNumber = 0; ///< One more than the number of the value.
    };

    /// Puts the calling shard in the topic's audience, if it is not there yet.
    [[nodiscard]] Membership join(std::string_view name);
    /// Takes a shard out again. A topic goes with its last one.
    void leave(LocalTopic& local) noexcept;

    [[nodiscard]] std::vector<unsigned> shardsOf(std::string_view name);
    /// Adds the value to the topic's chain, if there is such a topic. The caller must then tell the audience.
    [[nodiscard]] Publication append(std::string_view name, const PublishedValue& value);
    /// Any thread.
    [[nodiscard]] std::size_t count();

private:
    struct Topic {
        Audience audience;
        std::unique_ptr<ChainLink> end = std::make_unique<ChainLink>(); ///< Empty, for the next value.
        std::uint64_t nextNumber = 0;
    };

    using KeyView = std::pair<RuntimeSerial, std::string_view>;
    struct ByKey {
        using is_transparent = void; // NOLINT(readability-identifier-naming): the standard's name
        bool operator()(KeyView left, KeyView right) const noexcept { return left < right; }
    };

    /// Busy topics should seldom share a lock. Clients may choose the names, so they are in no hash table.
    struct alignas(64) Stripe {
        std::mutex mutex;
        std::map<TopicKey, Topic, ByKey> topics;

        /// Null if the calling shard's runtime has no such topic. Under the mutex.
        [[nodiscard]] Topic* find(std::string_view name) noexcept;
    };

    [[nodiscard]] Stripe& stripeOf(std::string_view name) noexcept;

    std::array<Stripe, 32> stripes_;
};

} // namespace pinwheel::detail
