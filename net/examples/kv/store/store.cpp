#include "store.hpp"

#include <new>

namespace kv {

Item* Store::find(const Key& key) noexcept {
    Item* item = items_.find(key);
    if (item == nullptr || !item->expiry() || item->expiry_ >= unixNow()) return item;
    erase(*item);
    return nullptr;
}

Item& Store::put(const Key& key, Item* found, const Value& value) {
    // All that can fail comes before the first change.
    Item::SharedValues share;
    if (value.owner) share.push_back(value.owner);
    const std::size_t bytes = sizeof(Item) + key.name.size() + (value.owner ? 0 : value.bytes.size());
    Item& item = found != nullptr && Pool::isRightSize(found, bytes) ? *found : makeItem(key, found, bytes);

    releaseValue(item);
    item.valueBytes_ = static_cast<std::uint32_t>(value.bytes.size());
    if (value.owner) {
        item.shared_ = share.begin();
        sharedValues_.splice(sharedValues_.end(), share);
        freeCleared(); // so that values cannot be added and cleared faster than they are freed
    } else {
        value.bytes.copy(item.tail() + key.name.size(), value.bytes.size());
    }
    return item;
}

Item& Store::makeItem(const Key& key, Item* old, std::size_t bytes) {
    if (old == nullptr) items_.reserve(key.hash);
    Item& item = *new (pool_.allocate(bytes)) Item{key};
    if (old == nullptr) {
        items_.insert(item);
        return item;
    }
    items_.replace(*old, item);
    item.expiry_ = old->expiry_;
    if (item.expiry()) expiries_.replace_node(expiries_.iterator_to(*old), item);
    releaseValue(*old);
    pool_.deallocate(old);
    return item;
}

void Store::releaseValue(Item& item) noexcept {
    if (item.isShared()) sharedValues_.erase(item.shared_);
    item.valueBytes_ = 0;
}

void Store::setExpiry(Item& item, std::optional<UnixTime> when) noexcept {
    if (item.expiry()) expiries_.erase(expiries_.iterator_to(item));
    item.expiry_ = when.value_or(Item::noExpiry);
    if (!when) return;

    // Each new expiry erases up to two expired keys, so no load can add such keys faster than they are erased.
    const UnixTime now = unixNow();
    const bool erasedOne = eraseExpired(now);
    if (erasedOne) eraseExpired(now);

    // A new expiry is usually the latest, so the end is a good hint.
    const auto place = expiries_.insert(expiries_.end(), item);
    if (place == expiries_.begin()) scheduleSweep();
}

void Store::erase(Item& item) noexcept {
    if (item.expiry()) expiries_.erase(expiries_.iterator_to(item));
    items_.erase(item);
    releaseValue(item);
    pool_.deallocate(&item);
}

void Store::clear() noexcept {
    expiries_.clear();
    items_.forgetAll();
    pool_.dropAll();
    clearedValues_.splice(clearedValues_.end(), sharedValues_);
    clearing_ = true;
    scheduleSweep();
}

bool Store::eraseExpired(UnixTime now) noexcept {
    if (expiries_.empty() || expiries_.begin()->expiry_ >= now) return false;
    erase(*expiries_.begin());
    return true;
}

bool Store::freeCleared() noexcept {
    if (clearedValues_.empty()) {
        clearing_ = pool_.freeDropped();
    } else {
        clearedValues_.pop_front();
    }
    return clearing_;
}

void Store::sweep() noexcept {
    const pinwheel::ActivityScope activity{"sweeping keys"};
    const auto end = pinwheel::now() + housekeepingSlice;
    const UnixTime now = unixNow();
    for (;;) {
        bool didWork = freeCleared();
        if (!didWork) didWork = eraseExpired(now);
        if (!didWork || pinwheel::now() >= end) break;
    }
    scheduleSweep();
}

void Store::scheduleSweep() noexcept {
    if (clearing_) {
        sweeper_.arm(pinwheel::Duration::zero());
    } else if (!expiries_.empty()) {
        sweeper_.arm(expiries_.begin()->expiry_ - unixNow() + std::chrono::milliseconds{1});
    }
}

} // namespace kv
