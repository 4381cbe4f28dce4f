#pragma once

#include "../memory/value.hpp"
#include "key.hpp"

#include <pinwheel/core/wall_clock.hpp>

#include <boost/intrusive/set_hook.hpp>

#include <chrono>
#include <cstdint>
#include <list>
#include <optional>

namespace kv {

/// Redis keeps time in milliseconds since 1970.
using UnixTime = std::chrono::sys_time<std::chrono::milliseconds>;

/// Never waits; any thread.
[[nodiscard]] inline UnixTime unixNow() noexcept {
    return std::chrono::floor<std::chrono::milliseconds>(pinwheel::wallClockNow());
}

/// One key of a Store. The key's name follows the Item in memory, and then comes the value, unless the value is shared.
/// An Item owns nothing, so the store can drop it without running a destructor. No call waits; its store's shard only.
class Item {
public:
    [[nodiscard]] Key key() const noexcept { return {{tail(), nameBytes_}, hash_}; }
    /// A short value is borrowed from the item, and is valid until the store changes.
    [[nodiscard]] Value value() const noexcept {
        if (isShared()) return {(*shared_)->first(valueBytes_), *shared_};
        return {{tail() + nameBytes_, valueBytes_}};
    }
    /// The last moment at which the key exists.
    [[nodiscard]] std::optional<UnixTime> expiry() const noexcept {
        return expiry_ != noExpiry ? std::optional{expiry_} : std::nullopt;
    }

private:
    friend class Store;
    using SharedValues = std::list<std::shared_ptr<const Block>>;
    using Hook = boost::intrusive::set_member_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>,
                                                   boost::intrusive::optimize_size<true>>;
    static constexpr UnixTime noExpiry = UnixTime::min();

    explicit Item(const Key& key) noexcept : hash_{key.hash}, nameBytes_{static_cast<std::uint32_t>(key.name.size())} {
        key.name.copy(tail(), nameBytes_);
    }

    [[nodiscard]] bool isShared() const noexcept { return valueBytes_ > maxCopiedBytes; }
    [[nodiscard]] const char* tail() const noexcept { return reinterpret_cast<const char*>(this + 1); }
    [[nodiscard]] char* tail() noexcept { return reinterpret_cast<char*>(this + 1); }

    Hook byExpiry_;
    SharedValues::iterator shared_;
    std::uint64_t hash_;
    UnixTime expiry_ = noExpiry;
    std::uint32_t nameBytes_;
    std::uint32_t valueBytes_ = 0;
};

} // namespace kv
