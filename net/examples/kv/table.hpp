#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace kv {

[[nodiscard]] inline std::size_t hashOf(std::string_view key) noexcept { return std::hash<std::string_view>{}(key); }

/// Items by their `key`, with linear probing. A lookup costs mostly cache misses, and unlike a `std::unordered_map`,
/// this lets those of a whole pipeline overlap.
template <typename Item>
class Table {
public:
    /// Hints for a lookup to come: the first for all of them, and then the second.
    void prefetchSlot(std::size_t hash) const noexcept { __builtin_prefetch(&slots_[hash & mask()]); }
    void prefetchItem(std::size_t hash) const noexcept {
        std::size_t place = hash & mask();
        while (slots_[place].item && slots_[place].hash != hash) place = (place + 1) & mask();
        if (const Item* item = slots_[place].item.get()) __builtin_prefetch(item->key.data());
    }

    [[nodiscard]] Item* find(std::string_view key) const noexcept {
        return slots_[placeOf(key, hashOf(key))].item.get();
    }
    /// Its key must not be there yet.
    Item& add(std::unique_ptr<Item> item) {
        if (2 * (size_ + 1) > slots_.size()) {
            for (Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
                if (slot.item) put(slot.hash, std::move(slot.item));
            }
        }
        ++size_;
        const std::size_t hash = hashOf(item->key);
        return put(hash, std::move(item));
    }
    void erase(const Item& item) noexcept {
        std::size_t place = placeOf(item.key, hashOf(item.key));
        slots_[place].item.reset();
        --size_;
        // Those behind it may have been pushed past this place, where a search would now stop.
        while (slots_[place = (place + 1) & mask()].item) put(slots_[place].hash, std::move(slots_[place].item));
    }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    struct Slot {
        std::size_t hash = 0;
        std::unique_ptr<Item> item;
    };

    [[nodiscard]] std::size_t mask() const noexcept { return slots_.size() - 1; }
    /// Where the key is, or else where it would go.
    [[nodiscard]] std::size_t placeOf(std::string_view key, std::size_t hash) const noexcept {
        std::size_t place = hash & mask();
        while (slots_[place].item && (slots_[place].hash != hash || slots_[place].item->key != key))
            place = (place + 1) & mask();
        return place;
    }
    Item& put(std::size_t hash, std::unique_ptr<Item> item) noexcept {
        Slot& slot = slots_[placeOf(item->key, hash)];
        slot = {hash, std::move(item)};
        return *slot.item;
    }

    std::vector<Slot> slots_ = std::vector<Slot>(16); ///< A power of two, at most half full.
    std::size_t size_ = 0;
};

} // namespace kv
