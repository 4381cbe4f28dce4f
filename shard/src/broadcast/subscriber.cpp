#include <pinwheel/shard/detail/broadcast/subscriber.hpp>

#include "broadcast/topics.hpp"

#include <new>
#include <stdexcept>

namespace pinwheel::detail {

Subscriber::Subscriber(std::shared_ptr<Topics> topics, std::string_view topic, std::size_t limit)
    : topics_{std::move(topics)}, limit_{limit} {
    if (limit == 0) throw std::invalid_argument{"a subscription's backlog is 0; it must be at least 1"};
    threadChecker_.check("Broadcast::subscribe");
    Topics::Membership membership = topics_->join(topic);
    topic_ = std::move(membership.local);
    firstNumber_ = membership.nextNumber;
    topic_->add(*this);
}

Subscriber::~Subscriber() {
    threadChecker_.check("a Subscription");
    unlink();
    if (!topic_->hasSubscribers()) topics_->leave(*topic_);
}

void Subscriber::offer(std::uint64_t number, const PublishedValue& value) noexcept {
    if (number < firstNumber_ || hasLagged_) return;
    hasLagged_ = backlog_.size() == limit_;
    try {
        if (!hasLagged_) backlog_.push(PublishedValue{value});
    } catch (const std::bad_alloc&) {
        hasLagged_ = true;
    }
    waiters_.wakeAll();
}

bool Subscriber::isReadable() {
    threadChecker_.check("a Subscription");
    return noteReadiness(!backlog_.empty() || hasLagged_, waiters_);
}

Result<PublishedValue> Subscriber::take() {
    if (backlog_.empty()) return failure(Error::Lagged);
    return backlog_.pop();
}

Result<PublishedValue> Subscriber::receive(Deadline deadline) {
    constexpr const char* what = "Subscription::receive";
    maybeYieldBefore(what, Cost::Memory);
    while (!isReadable()) PINWHEEL_TRY(waiters_.wait(deadline, what));
    return take();
}

} // namespace pinwheel::detail
