#include <pinwheel/core/detail/inbox.hpp>

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/detail/scheduler.hpp>

namespace pinwheel::detail {

Result<void> Inbox::post(Accepts kind, Errand errand, Accepts afterwards) {
    {
        const std::lock_guard lock{mutex_};
        if (accepts_ > kind) return failure(Error::Stopped);
        posted_.push_back(std::move(errand));
        accepts_ = std::max(accepts_, afterwards);
        hasPosted_.store(true, std::memory_order_relaxed);
    }
    fullFence();
    waker_.wake();
    return {};
}

void Inbox::accept(Accepts kind) noexcept {
    const std::lock_guard lock{mutex_};
    accepts_ = kind;
}

bool Inbox::closeIfEmpty() noexcept {
    const std::lock_guard lock{mutex_};
    if (empty()) accepts_ = Accepts::Nothing;
    return empty();
}

bool Inbox::prepareToSleep() {
    waker_.announceSleep();
    if (empty()) return true;
    waker_.announceAwake();
    return false;
}

Poll Inbox::runErrands() {
    static constexpr Label label{Activity::Post, "from another thread"};
    WorkSlice slice;
    if (taken_.empty()) {
        const std::lock_guard lock{mutex_};
        taken_.swap(posted_);
        hasPosted_.store(false, std::memory_order_relaxed);
    }
    while (!taken_.empty() && slice.takeOne()) {
        runGuarded(*thisScheduler, label, taken_.front());
        taken_.pop_front();
    }
    return Poll::Worked;
}

} // namespace pinwheel::detail
