#include <pinwheel/core/detail/sched/wait_set.hpp>

#include <pinwheel/core/detail/sched/wait_set_queue.hpp>

namespace pinwheel::detail {

thread_local constinit WaitSet* thisWaitSet = nullptr;

WaitSet::~WaitSet() {
    forget();
    passOnOffer();
}

WaitSet::Round::Round(WaitSet& watch) noexcept : watch_{watch} {
    watch.forget();
    thisWaitSet = &watch;
}

void WaitSet::forget() noexcept {
    first_.unlink();
    first_.rearm();
    for (Waiter& other : others_) other.unlink();
    spare_.splice_after(spare_.before_begin(), others_);
    sawReady_ = false;
}

void WaitSet::noteWouldBlock(WaitQueue& queue) {
    if (first_.done() || queue.endsWithWaitOf(first_)) return;
    if (!first_.is_linked()) {
        queue.push(first_);
        return;
    }
    if (spare_.empty()) spare_.emplace_front(nullptr, *this).follow(first_);
    others_.splice_after(others_.before_begin(), spare_, spare_.before_begin());
    queue.push(others_.front());
}

void WaitSet::passOnOffer() noexcept {
    if (!offer_.is_linked()) return;
    WaitSetQueue& queue = *offer_.queue;
    offer_.unlink();
    // To two, so that a long queue is told in a few trips round the run queue.
    queue.tellNext();
    queue.tellNext();
}

void WaitSetQueue::startOffer() noexcept {
    untold_.append(waiting_);
    tellNext();
}

void WaitSetQueue::endOffer() noexcept {
    untold_.append(waiting_); // first, so that they stay in order
    waiting_.append(untold_);
}

void WaitSetQueue::tellNext() noexcept {
    while (!untold_.empty()) {
        auto& place = static_cast<WaitSet::Place&>(untold_.front());
        place.complete();
        WaitSet::Offer& offer = place.watch.offer_;
        if (offer.is_linked()) continue; // it can carry only one
        offer.queue = this;
        told_.push_back(offer);
        return;
    }
}

} // namespace pinwheel::detail
