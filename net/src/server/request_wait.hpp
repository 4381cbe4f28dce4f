#pragma once

#include "server/shed_policy.hpp"

#include <algorithm>
#include <optional>

namespace pinwheel::detail {

/// How long one connection's request has waited for its shard, and what the ShedPolicy makes of that. A plain value.
///
/// The wait counts from when the input reached the machine, so it takes in the accept queue, epoll's ready list and the
/// run queue. It leaves out the time behind the connection's own earlier requests, which says nothing about the shard.
/// For the same reason, requests that come in one read are judged as one.
class RequestWait {
public:
    void noteRead(Clock::time_point time, Clock::time_point arrival) noexcept {
        const Duration waited = time - std::max(arrival, lastServed_);
        const bool continuesRequest = waitBeforeRead_ && !hasAnswered_;
        waitBeforeRead_ = continuesRequest ? std::max(*waitBeforeRead_, waited) : waited;
        hasAnswered_ = false;
        lastServed_ = time;
        lastArrival_ = arrival;
    }
    [[nodiscard]] Clock::time_point lastArrival() const noexcept { return lastArrival_; }

    void noteAnswer(Clock::time_point time) noexcept {
        hasAnswered_ = true;
        lastServed_ = time;
    }

    /// About the request that was read last. Since then it may also have waited for the turn of its scheduling group.
    [[nodiscard]] bool isTooLong(ShedPolicy& policy) noexcept {
        if (!waitBeforeRead_) return isTooLong_;
        const Clock::time_point time = now();
        isTooLong_ = policy.refuses(time, *waitBeforeRead_ + (time - lastServed_));
        waitBeforeRead_.reset();
        return isTooLong_;
    }

private:
    Clock::time_point lastServed_ = Clock::time_point::min();
    Clock::time_point lastArrival_;
    std::optional<Duration> waitBeforeRead_; ///< Empty once the policy has been told.
    bool hasAnswered_ = false;               ///< Since the last read.
    bool isTooLong_ = false;
};

} // namespace pinwheel::detail
