#include <pinwheel/core/detail/loop/inbox.hpp>

#include "loop/reactor_state.hpp"

#include <pinwheel/core/detail/diag/unhandled.hpp>
#include <pinwheel/core/detail/loop/work_slice.hpp>

namespace pinwheel::detail {
namespace {

constexpr Label inboxItemLabel{WorkKind::Post, "from another thread"};

ActivityId inboxActivity() noexcept {
    static const ActivityId activity = internActivity(ActivityKind::Library, "inbox");
    return activity;
}

} // namespace

GroupInboxItem::GroupInboxItem() noexcept : LoopWork{thisGroup} {
    const ActivityId running = thisScheduler != nullptr ? thisScheduler->activities().running() : ActivityId::Loop;
    if (running != ActivityId::Loop) senderActivity_ = running;
}

void GroupInboxItem::run() {
    // All groups share the inbox, so an item must not keep what is behind it for another group waiting.
    const Inbox& inbox = *thisReactor->inbox;
    const bool othersUseInbox = inbox.hasHadSendersOutsideMain() || thisScheduler->groups().activeHasRivals();
    const bool mayBeInTheWay = othersUseInbox && !inbox.empty();
    const bool runsNow = mayBeInTheWay ? !tryDefer() : beginOrDefer();
    if (!runsNow) return;
    if (senderActivity_) thisScheduler->activities().changeTo(*senderActivity_);
    runInGroup();
}

void GroupInboxItem::runDeferred() noexcept {
    thisScheduler->activities().beginInterval(senderActivity_.value_or(inboxActivity()));
    runGuarded(inboxItemLabel, [this] { runInGroup(); });
}

Result<void> Inbox::post(Accepts kind, InboxItem& item, Accepts afterwards) noexcept {
    {
        const std::lock_guard lock{mutex_};
        if (accepts_ > kind) return failure(Error::Stopped);
        ++lastPosted_;
        item.number_ = lastPosted_;
        posted_.push_back(item);
        accepts_ = std::max(accepts_, afterwards);
        if (thisGroup != GroupId::Main) hasHadSendersOutsideMain_.store(true, std::memory_order_relaxed);
        hasPosted_.store(true, std::memory_order_relaxed);
    }
    fullFence();
    waker_.wake();
    return {};
}

void Inbox::withdraw(InboxItem& item) noexcept {
    const std::lock_guard lock{mutex_};
    item.unlink();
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

void Inbox::recordBacklog(GroupId group) noexcept {
    if (hasPosted_.load(std::memory_order_relaxed)) takePosted();
    if (!taken_.empty()) backlogEnds_[indexOf(group)] = taken_.back().number_;
}

bool Inbox::backlogRemains(GroupId group) const noexcept {
    return !taken_.empty() && taken_.front().number_ <= backlogEnds_[indexOf(group)];
}

void Inbox::takePosted() noexcept {
    const std::lock_guard lock{mutex_};
    taken_.splice(taken_.end(), posted_);
    hasPosted_.store(false, std::memory_order_relaxed);
}

Poll Inbox::runItems() {
    WorkSlice slice;
    if (taken_.empty()) takePosted();
    while (!taken_.empty()) {
        const bool hasTime = slice.takeOne();
        if (!hasTime) break;
        InboxItem& item = taken_.front();
        taken_.pop_front();
        thisReactor->steps.chargeToLoop();
        thisGroup = GroupId::Main;
        thisScheduler->activities().beginIdler(inboxActivity());
        runGuarded(inboxItemLabel, [&] { item.run(); });
    }
    return Poll::Worked;
}

} // namespace pinwheel::detail
