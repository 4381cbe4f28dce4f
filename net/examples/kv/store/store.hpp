#pragma once

#include "../housekeeping.hpp"
#include "table.hpp"

#include <pinwheel/core.hpp>

#include <boost/intrusive/set.hpp>

#include <optional>

namespace kv {

/// One shard's keys. Only that shard touches them, so there are no atomics.
///
/// No call waits, and none takes long however many keys there are. An `Item` is valid until the next call that changes
/// the store, `find` included; the item that is passed to `setExpiry` stays valid.
class Store {
public:
    /// Null if the key is missing or has expired.
    [[nodiscard]] Item* find(const Key& key) noexcept;
    /// Gives the key a value that `Value::of` has made, and keeps its expiry. `found` is what `find` gave. Throws
    /// `std::bad_alloc`, and then has changed nothing.
    Item& put(const Key& key, Item* found, const Value& value);
    void setExpiry(Item& item, std::optional<UnixTime> when) noexcept;
    void erase(Item& item) noexcept;
    /// The keys are gone at once, and their memory is freed in the background.
    void clear() noexcept;

    [[nodiscard]] const Table& items() const noexcept { return items_; }

    /// A long command yields, and must still be atomic. So clients hold this lock shared while they use the store, and
    /// a client with such a command holds it exclusively.
    [[nodiscard]] pinwheel::SharedMutex& access() noexcept { return access_; }

private:
    struct ExpiresEarlier {
        bool operator()(const Item& left, const Item& right) const noexcept { return left.expiry_ < right.expiry_; }
    };
    using Expiries = boost::intrusive::multiset<Item, boost::intrusive::member_hook<Item, Item::Hook, &Item::byExpiry_>,
                                                boost::intrusive::compare<ExpiresEarlier>>;

    /// A new item with no value, which takes the place of `old` if there is one.
    [[nodiscard]] Item& makeItem(const Key& key, Item* old, std::size_t bytes);
    void releaseValue(Item& item) noexcept;
    /// Erases one key that has expired. False if there is none.
    bool eraseExpired(UnixTime now) noexcept;
    /// Frees a little of what `clear` has left. False if there is none.
    bool freeCleared() noexcept;
    /// Frees keys that were cleared or have expired, even if nobody asks for them again.
    void sweep() noexcept;
    void scheduleSweep() noexcept;

    pinwheel::SharedMutex access_;
    Pool pool_;
    Table items_{pool_};
    Expiries expiries_;
    Item::SharedValues sharedValues_;
    Item::SharedValues clearedValues_;
    bool clearing_ = false; ///< True from `clear` until `freeCleared` finds nothing more.
    pinwheel::Alarm sweeper_{housekeeping(), [this] { sweep(); }};
};

} // namespace kv
