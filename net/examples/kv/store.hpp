#pragma once

#include "table.hpp"

#include <pinwheel/core.hpp>

#include <map>
#include <string>

namespace kv {

/// Milliseconds since 1970, as Redis keeps time.
[[nodiscard]] std::int64_t unixMilliseconds() noexcept;

/// One shard's keys. Only that shard touches them, so there is no lock.
class Store {
public:
    struct Item {
        std::string key;
        std::string value = {};
        std::optional<std::multimap<std::int64_t, std::string_view>::iterator> expiry = {};
    };

    /// Null if there is none, or it has expired.
    [[nodiscard]] Item* find(std::string_view key);
    /// A key that is not there yet.
    [[nodiscard]] Item& add(std::string_view key) { return items_.add(std::make_unique<Item>(Item{std::string{key}})); }
    void setExpiry(Item& item, std::optional<std::int64_t> when);
    void erase(Item& item);
    void clear();
    [[nodiscard]] const Table<Item>& items() const noexcept { return items_; }

private:
    /// Frees the keys that have expired, even if nobody asks for them again.
    void sweep();
    void planSweep();

    Table<Item> items_;
    std::multimap<std::int64_t, std::string_view> expiries_;
    pinwheel::Alarm sweeper_{[this] { sweep(); }};
};

} // namespace kv
