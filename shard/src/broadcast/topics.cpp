#include "broadcast/topics.hpp"

#include <pinwheel/shard/this_shard.hpp>

#include <algorithm>

namespace pinwheel::detail {

Topics::Membership Topics::join(std::string_view name) {
    const unsigned shard = thisShard();
    Stripe& stripe = stripeOf(name);
    const std::lock_guard lock{stripe.mutex};

    // A new topic enters the map last, so that a lack of memory leaves no empty one behind.
    std::optional<Topic> fresh;
    Topic* topic = stripe.find(name);
    if (topic == nullptr) topic = &fresh.emplace();
    const auto found = std::ranges::find(topic->audience, shard, &LocalTopic::shard);
    if (found != topic->audience.end()) return {*found, topic->nextNumber};

    const TopicKey key{thisRuntime(), name};
    Membership membership{std::make_shared<LocalTopic>(key, shard, topic->end.get(), topic->nextNumber),
                          topic->nextNumber};
    topic->audience.push_back(membership.local);
    if (fresh) stripe.topics.emplace(key, std::move(*fresh));
    return membership;
}

void Topics::leave(LocalTopic& local) noexcept {
    Stripe& stripe = stripeOf(local.key().second);
    const std::lock_guard lock{stripe.mutex};
    const auto entry = stripe.topics.find(local.key());
    Topic& topic = entry->second;
    local.endAt(topic.nextNumber);
    std::erase_if(topic.audience, [&](const std::shared_ptr<LocalTopic>& each) { return each.get() == &local; });
    if (topic.audience.empty()) stripe.topics.erase(entry);
}

std::vector<unsigned> Topics::shardsOf(std::string_view name) {
    Stripe& stripe = stripeOf(name);
    const std::lock_guard lock{stripe.mutex};
    const Topic* topic = stripe.find(name);
    if (topic == nullptr) return {};
    std::vector<unsigned> shards(topic->audience.size());
    std::ranges::transform(topic->audience, shards.begin(), &LocalTopic::shard);
    return shards;
}

Topics::Publication Topics::append(std::string_view name, const PublishedValue& value) {
    auto newEnd = std::make_unique<ChainLink>();
    Stripe& stripe = stripeOf(name);
    const std::lock_guard lock{stripe.mutex};
    Topic* topic = stripe.find(name);
    if (topic == nullptr) return {};
    Publication publication{topic->audience, topic->nextNumber + 1};

    ChainLink* filled = topic->end.release(); // its last reader frees it
    filled->value = value;
    filled->next = newEnd.get();
    filled->readersLeft.store(topic->audience.size(), std::memory_order_relaxed);
    topic->end = std::move(newEnd);
    topic->nextNumber = publication.nextNumber;
    return publication;
}

std::size_t Topics::count() {
    std::size_t total = 0;
    for (Stripe& stripe : stripes_) {
        const std::lock_guard lock{stripe.mutex};
        total += stripe.topics.size();
    }
    return total;
}

Topics::Topic* Topics::Stripe::find(std::string_view name) noexcept {
    const auto entry = topics.find(KeyView{thisRuntime(), name});
    return entry != topics.end() ? &entry->second : nullptr;
}

Topics::Stripe& Topics::stripeOf(std::string_view name) noexcept {
    return stripes_[std::hash<std::string_view>{}(name) % stripes_.size()];
}

std::shared_ptr<Topics> makeTopics() { return std::make_shared<Topics>(); }

std::size_t countTopics(Topics& topics) { return topics.count(); }

} // namespace pinwheel::detail
