#include "io/helper_queue.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

constexpr std::size_t mostSpareNodes = 64;

FairShares::Time toPolicyTime(Duration duration) noexcept { return static_cast<FairShares::Time>(duration.count()); }

} // namespace

HelperQueue::HelperQueue(std::size_t maxThreads) noexcept
    : maxThreads_{maxThreads}, policy_{{.headStart = 0, .maxDebt = toPolicyTime(std::chrono::seconds{10})}} {}

HelperTicket HelperQueue::push(GroupId group, Work work) {
    ++lastNumber_;
    const HelperTicket ticket{group, lastNumber_};
    insert(ticket, std::move(work));
    ++counts_[indexOf(group)].queued;
    if (group != GroupId::Main) onlyMainHasCome_ = false;
    if (!policy_.isWaiting(group)) policy_.addWaiting(group, sharesOf(group));
    return ticket;
}

void HelperQueue::insert(HelperTicket ticket, Work work) {
    if (spareNodes_.empty()) {
        queued_.emplace(ticket, std::move(work));
        return;
    }
    auto node = spareNodes_.extract(spareNodes_.begin());
    node.key() = ticket;
    node.mapped() = std::move(work);
    queued_.insert(std::move(node));
}

bool HelperQueue::withdraw(HelperTicket ticket) noexcept {
    const bool wasQueued = queued_.erase(ticket) != 0;
    if (wasQueued) countDequeued(ticket.group);
    return wasQueued;
}

std::map<HelperTicket, HelperQueue::Work> HelperQueue::withdrawAll() noexcept {
    for (const auto& [ticket, work] : queued_) countDequeued(ticket.group);
    return std::exchange(queued_, {});
}

HelperQueue::Started HelperQueue::start() noexcept {
    const GroupId group = *nextGroup();
    auto oldest = queued_.extract(queued_.lower_bound({group, 0}));
    countDequeued(group);
    ++counts_[indexOf(group)].running;
    ++running_;
    Started started{group, std::exchange(oldest.mapped(), nullptr)};
    if (spareNodes_.size() < mostSpareNodes) spareNodes_.insert(std::move(oldest));
    return started;
}

void HelperQueue::finish(GroupId group, Duration took) noexcept {
    --counts_[indexOf(group)].running;
    --running_;
    policy_.charge(group, toPolicyTime(took), sharesOf(group));
}

std::size_t HelperQueue::threadsWanted() const noexcept {
    std::size_t wanted = running_;
    for (const GroupId group : policy_.waiting()) {
        const Counts& counts = counts_[indexOf(group)];
        const std::size_t room = threadsForOneGroup() - std::min(counts.running, threadsForOneGroup());
        wanted += std::min(counts.queued, room);
    }
    return std::min(wanted, threadsForAll());
}

std::size_t HelperQueue::threadsForOneGroup() const noexcept {
    return onlyMainHasCome_ || maxThreads_ == 1 ? maxThreads_ : maxThreads_ - 1;
}

std::size_t HelperQueue::threadsForAll() const noexcept {
    const bool mainHasTooMany = counts_[indexOf(GroupId::Main)].running > threadsForOneGroup();
    return mainHasTooMany ? maxThreads_ + 1 : maxThreads_;
}

std::optional<GroupId> HelperQueue::nextGroup() const noexcept {
    if (running_ >= threadsForAll()) return std::nullopt;
    for (const GroupId group : policy_.waiting()) {
        if (counts_[indexOf(group)].running < threadsForOneGroup()) return group;
    }
    return std::nullopt;
}

void HelperQueue::countDequeued(GroupId group) noexcept {
    std::size_t& queued = counts_[indexOf(group)].queued;
    --queued;
    if (queued == 0) policy_.removeWaiting(group);
}

} // namespace pinwheel::detail
