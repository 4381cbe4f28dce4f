#pragma once

// The part of Broadcast<T> and Subscription<T> that does not depend on T.

#include <pinwheel/core/detail/host.hpp>

#include <cstdint>
#include <memory>
#include <string_view>

namespace pinwheel::detail {

class LocalTopic;
class Topics;

using PublishedValue = std::shared_ptr<const void>;

[[nodiscard]] std::shared_ptr<Topics> makeTopics();
[[nodiscard]] std::size_t countTopics(Topics& topics);
/// As `Broadcast::publish`.
[[nodiscard]] Result<void> publish(Topics& topics, std::string_view topic, PublishedValue value, Deadline deadline);

/// One subscription's backlog. Its shard's thread only.
class Subscriber : public Link, NonCopyable {
public:
    Subscriber(std::shared_ptr<Topics> topics, std::string_view topic, std::size_t limit);
    ~Subscriber();

    /// Adds the topic's value of that number to the backlog, if it is meant for this subscriber and there is room.
    void offer(std::uint64_t number, const PublishedValue& value) noexcept;
    /// Starts to fetch what an offer will touch on the stack of a fiber that waits.
    void prefetchWaiter() noexcept {
        if (!waiters_.empty()) __builtin_prefetch(&waiters_.front());
    }

    /// It answers as a source does.
    [[nodiscard]] bool isReadable();
    /// It must be readable.
    [[nodiscard]] Result<PublishedValue> take();
    /// Waits.
    [[nodiscard]] Result<PublishedValue> receive(Deadline deadline);

private:
    std::shared_ptr<Topics> topics_;
    std::shared_ptr<LocalTopic> topic_;
    std::uint64_t firstNumber_ = 0; ///< Earlier values may still be on their way to the shard.
    std::size_t limit_;
    Fifo<PublishedValue> backlog_;
    bool hasLagged_ = false;
    WaitQueue waiters_;
    ThreadChecker threadChecker_;
};

} // namespace pinwheel::detail
