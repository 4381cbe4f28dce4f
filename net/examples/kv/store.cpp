#include "store.hpp"

namespace kv {

std::int64_t unixMilliseconds() noexcept {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};
}

Store::Item* Store::find(std::string_view key) {
    const auto found = items_.find(key);
    if (found == items_.end()) return nullptr;
    if (const auto& expiry = found->second.expiry; !expiry || (*expiry)->first >= unixMilliseconds()) return &*found;
    erase(*found);
    return nullptr;
}

void Store::setExpiry(Item& item, std::optional<std::int64_t> when) {
    auto& expiry = item.second.expiry;
    if (expiry) expiries_.erase(*std::exchange(expiry, std::nullopt));
    if (!when) return;
    expiry = expiries_.emplace(*when, item.first);
    if (expiry == expiries_.begin()) planSweep();
}

void Store::erase(Item& item) {
    setExpiry(item, std::nullopt);
    items_.erase(items_.find(item.first));
}

void Store::clear() noexcept {
    expiries_.clear();
    items_.clear();
}

void Store::sweep() {
    // A few at a time, so that clients are served in between. Looking for a key that has expired erases it.
    for (int left = 256; left != 0 && !expiries_.empty() && find(expiries_.begin()->second) == nullptr;) --left;
    if (!expiries_.empty()) planSweep();
}

void Store::planSweep() { sweeper_.arm(std::chrono::milliseconds{expiries_.begin()->first - unixMilliseconds() + 1}); }

} // namespace kv
