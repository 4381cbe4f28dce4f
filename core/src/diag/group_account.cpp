#include <pinwheel/core/detail/diag/group_account.hpp>

namespace pinwheel::detail {

GroupAccounts::~GroupAccounts() {
    for (const std::atomic<GroupAccount*>& account : accounts_) delete account.load(std::memory_order_relaxed);
}

GroupAccount& GroupAccounts::open(GroupId group) {
    std::atomic<GroupAccount*>& account = accounts_[indexOf(group)];
    if (find(group) == nullptr) account.store(new GroupAccount{group}, std::memory_order_release);
    return *account.load(std::memory_order_relaxed);
}

} // namespace pinwheel::detail
