#include "store.hpp"

namespace kv {

std::int64_t unixMilliseconds() noexcept {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
}

Store::Item* Store::find(std::string_view key) {
    Item* item = items_.find(key);
    if (item == nullptr || !item->expiry || (*item->expiry)->first >= unixMilliseconds()) return item;
    erase(*item);
    return nullptr;
}

void Store::setExpiry(Item& item, std::optional<std::int64_t> when) {
    auto& expiry = item.expiry;
    if (expiry) expiries_.erase(*std::exchange(expiry, std::nullopt));
    if (!when) return;
    expiry = expiries_.emplace(*when, item.key);
    if (expiry == expiries_.begin()) planSweep();
}

void Store::erase(Item& item) {
    setExpiry(item, std::nullopt);
    items_.erase(item);
}

void Store::clear() {
    expiries_.clear();
    items_ = {};
}

void Store::sweep() {
    // A few at a time, so that clients are served in between. Looking for a key that has expired erases it.
    for (int left = 256; left != 0 && !expiries_.empty() && find(expiries_.begin()->second) == nullptr;) --left;
    if (!expiries_.empty()) planSweep();
}

void Store::planSweep() { sweeper_.arm(std::chrono::milliseconds{expiries_.begin()->first - unixMilliseconds() + 1}); }

} // namespace kv
