#include <pinwheel/core/detail/sched/wait_set.hpp>

#include <pinwheel/core/detail/sched/wait_set_queue.hpp>

namespace pinwheel::detail {

thread_local constinit WaitSet* thisWaitSet = nullptr;

WaitSet::~WaitSet() {
    forget();
    passOnOffer();
}

WaitSet::Round::Round(WaitSet& waitSet) noexcept : waitSet_{waitSet} {
    waitSet.forget();
    thisWaitSet = &waitSet;
}

void WaitSet::forget() noexcept {
    first_.unlink();
    first_.rearm();
    for (Waiter& other : others_) other.unlink();
    unused_.splice_after(unused_.before_begin(), others_);
    sawReady_ = false;
}

void WaitSet::noteWouldBlock(WaitQueue& queue) {
    if (first_.done() || queue.endsWithWaitOf(first_)) return;
    if (!first_.is_linked()) {
        queue.push(first_);
        return;
    }
    if (unused_.empty()) {
        unused_.emplace_front(nullptr, *this);
        unused_.front().follow(first_);
    }
    others_.splice_after(others_.before_begin(), unused_, unused_.before_begin());
    queue.push(others_.front());
}

void WaitSet::passOnOffer() noexcept {
    if (!offer_.is_linked()) return;
    WaitSetQueue& queue = *offer_.queue;
    offer_.unlink();
    // Each set passes the offer to two, so a long queue is reached in a few trips round the run queue.
    queue.offerToNext();
    queue.offerToNext();
}

void WaitSetQueue::startOffer() noexcept {
    notYetOffered_.append(waiting_);
    offerToNext();
}

void WaitSetQueue::endOffer() noexcept {
    notYetOffered_.append(waiting_); // the older sets stay ahead
    waiting_.append(notYetOffered_);
}

void WaitSetQueue::offerToNext() noexcept {
    while (!notYetOffered_.empty()) {
        auto& entry = static_cast<WaitSet::Entry&>(notYetOffered_.front());
        entry.complete();
        WaitSet::Offer& offer = entry.waitSet.offer_;
        if (offer.is_linked()) continue; // a set can carry only one offer
        offer.queue = this;
        outstanding_.push_back(offer);
        return;
    }
}

} // namespace pinwheel::detail
