#pragma once

#include <pinwheel/core.hpp>

#include <map>
#include <string>
#include <unordered_map>

namespace kv {

/// Milliseconds since 1970, as Redis keeps time.
[[nodiscard]] std::int64_t unixMilliseconds() noexcept;

/// One shard's keys. Only that shard touches them, so there is no lock.
class Store {
public:
    struct Entry {
        std::string value;
        std::optional<std::multimap<std::int64_t, std::string_view>::iterator> expiry;
    };
    using Item = std::pair<const std::string, Entry>;

    /// Null if there is none, or it has expired.
    [[nodiscard]] Item* find(std::string_view key);
    /// A key that is not there yet.
    [[nodiscard]] Item& add(std::string_view key) { return *items_.try_emplace(std::string{key}).first; }
    void setExpiry(Item& item, std::optional<std::int64_t> when);
    void erase(Item& item);
    void clear() noexcept;
    [[nodiscard]] std::size_t size() const noexcept { return items_.size(); }

private:
    struct Hash : std::hash<std::string_view> {
        using is_transparent = void; // NOLINT(readability-identifier-naming)
    };

    /// Frees the keys that have expired, even if nobody asks for them again.
    void sweep();
    void planSweep();

    std::unordered_map<std::string, Entry, Hash, std::equal_to<>> items_;
    std::multimap<std::int64_t, std::string_view> expiries_;
    pinwheel::Alarm sweeper_{[this] { sweep(); }};
};

} // namespace kv
