#include <pinwheel/core/detail/diag/group_account.hpp>

#include <algorithm>
#include <bit>

namespace pinwheel::detail {

void GroupAccount::addDelay(Duration length, std::uint64_t waits) noexcept {
    const auto microseconds = static_cast<std::uint64_t>(length / RunQueueDelay::bound(0));
    const auto bucket = static_cast<std::size_t>(std::bit_width(microseconds));
    delays_[std::min(bucket, delays_.size() - 1)].add(waits);
    delayNanoseconds_.add(static_cast<std::uint64_t>(length.count()) * waits);
}

RunQueueDelay GroupAccount::delay() const noexcept {
    RunQueueDelay delay{.sumNanoseconds = delayNanoseconds_.get()};
    std::ranges::transform(delays_, delay.counts.begin(), &RelaxedCounter::get);
    return delay;
}

GroupAccounts::~GroupAccounts() {
    for (const std::atomic<GroupAccount*>& account : accounts_) delete account.load(std::memory_order_relaxed);
}

GroupAccount& GroupAccounts::open(GroupId group) {
    std::atomic<GroupAccount*>& account = accounts_[indexOf(group)];
    if (find(group) == nullptr) account.store(new GroupAccount{group}, std::memory_order_release);
    return *account.load(std::memory_order_relaxed);
}

} // namespace pinwheel::detail
