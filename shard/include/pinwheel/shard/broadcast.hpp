#pragma once

/// @file
/// One value to many fibers, on all shards. `<pinwheel/shard.hpp>` leaves this header out, since a program may have
/// these names already.

#include <pinwheel/shard/detail/broadcast/subscriber.hpp>

#include <concepts>
#include <memory>
#include <optional>
#include <string_view>

namespace pinwheel {

/// How far a subscriber may fall behind. A plain value.
struct SubscriptionOptions {
    /// How many values may wait to be received; at least 1. One more ends the subscription with `Error::Lagged`.
    std::size_t backlog = 256;
};

template <typename T>
class Broadcast;

/// The values of one topic, from `Broadcast::subscribe` on. It is a source, for `waitAny` and tasks.
///
/// A subscriber that lags holds nobody up. It gets its backlog, and then `Error::Lagged` for good, so what it has
/// received never has a gap. It may outlive its Broadcast. The shard that subscribed only.
///
///     for (;;) show(*PINWHEEL_TRY(subscription.receive()));
template <typename T>
class Subscription {
public:
    /// Subscribed to nothing, as after a move: every call gives `Error::Closed`.
    Subscription() = default;

    /// Gives the next value. Waits.
    [[nodiscard]] Result<std::shared_ptr<const T>> receive(Deadline deadline = {}) {
        if (!subscriber_) return failure(Error::Closed);
        return std::static_pointer_cast<const T>(PINWHEEL_TRY(subscriber_->receive(deadline)));
    }
    /// As `receive`, but gives nothing for "would block". Never waits.
    [[nodiscard]] Result<std::optional<std::shared_ptr<const T>>> tryReceive() {
        if (!isReadable()) return std::nullopt;
        if (!subscriber_) return failure(Error::Closed);
        return std::static_pointer_cast<const T>(PINWHEEL_TRY(subscriber_->take()));
    }
    /// Whether `receive` would not wait. Never waits.
    [[nodiscard]] bool isReadable() const {
        if (subscriber_) return subscriber_->isReadable();
        detail::noteReady();
        return true;
    }

private:
    friend Broadcast<T>;
    explicit Subscription(std::unique_ptr<detail::Subscriber> subscriber) noexcept
        : subscriber_{std::move(subscriber)} {}

    std::unique_ptr<detail::Subscriber> subscriber_;
};

/// Gives each value to all the subscribers of its topic, on whichever shards they are, without a copy.
///
/// A topic is any text, and exists while it has subscribers. They all see its values in the same order, which keeps
/// each publisher's. A value is destroyed by whoever lets go of it last, on any shard.
///
/// A copyable handle, which any thread may make, copy and destroy without waiting.
///
///     const Broadcast<Quote> quotes;
///     Subscription<Quote> gold = quotes.subscribe("gold");
///     PINWHEEL_TRY(quotes.publish("gold", Quote{.price = 2650}));
template <typename T>
class Broadcast {
public:
    /// Has no topics.
    Broadcast() = default;
    /// Shares the topics. There is no move, so that no handle is ever empty.
    Broadcast(const Broadcast&) = default;
    /// As the copy constructor.
    Broadcast& operator=(const Broadcast&) = default;

    /// The subscription gets all that is published after this call, and nothing from before it. Throws
    /// `std::invalid_argument` for a backlog of zero. Never waits; shards only.
    [[nodiscard]] Subscription<T> subscribe(std::string_view topic, const SubscriptionOptions& options = {}) const {
        return Subscription<T>{std::make_unique<detail::Subscriber>(topics_, topic, options.backlog)};
    }

    /// Sends one message to each other shard that has subscribers. After a timeout or a cancellation, none gets the
    /// value. Waits only for room in a ring, never for a subscriber, and may yield afterwards; fibers of a shard only.
    Result<void> publish(std::string_view topic, T value, Deadline deadline = {}) const {
        return detail::publish(*topics_, topic, std::make_shared<const T>(std::move(value)), deadline);
    }
    /// As above, for a value that is shared already, such as one for several topics. It must not be null.
    template <typename Shared>
        requires std::same_as<const Shared, const T>
    Result<void> publish(std::string_view topic, std::shared_ptr<Shared> value, Deadline deadline = {}) const {
        return detail::publish(*topics_, topic, std::move(value), deadline);
    }

    /// How many topics have subscribers. Never waits; any thread.
    [[nodiscard]] std::size_t topicCount() const { return detail::countTopics(*topics_); }

private:
    std::shared_ptr<detail::Topics> topics_ = detail::makeTopics();
};

} // namespace pinwheel
