#pragma once

#include "../memory/pool.hpp"
#include "item.hpp"

#include <array>
#include <vector>

namespace kv {

/// Finds items by their key. An ordinary hash table pauses to move every slot when it grows, and this one must not.
///
/// So it uses extendible hashing: the low bits of a hash choose a segment from a directory, and the high bits a slot in
/// it, with linear probing. A segment that is half full splits in two, so no insertion moves more than about a thousand
/// slots. A lookup costs mostly cache misses, and the prefetch calls let those of a whole pipeline overlap.
///
/// It does not own the items. No call waits; one thread at a time.
class Table {
public:
    /// The segments live in `pool`, and end with it.
    explicit Table(Pool& pool) noexcept : pool_{pool} {}

    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// Hints for lookups to come. Call `prefetchSlot` for all their hashes, and then `prefetchItem` for all.
    void prefetchSlot(std::uint64_t hash) const noexcept;
    void prefetchItem(std::uint64_t hash) const noexcept;

    /// Null if there is none.
    [[nodiscard]] Item* find(const Key& key) const noexcept;
    /// Makes room to insert one item with that hash. Throws `std::bad_alloc`, and then has the items that it had.
    void reserve(std::uint64_t hash);
    /// Call `reserve` first. The key must not be there yet.
    void insert(Item& item) noexcept;
    /// The two items must have the same key.
    void replace(const Item& old, Item& fresh) noexcept;
    void erase(const Item& item) noexcept;
    /// Forgets the items and the segments, for when the pool drops them.
    void forgetAll() noexcept;

private:
    struct Slot {
        std::uint64_t hash = 0;
        Item* item = nullptr;
    };
    struct Segment {
        static constexpr std::size_t capacity = 2040; ///< With its headers, a segment is then just under 32 KiB.

        std::size_t stride = 1; ///< A power of two: the distance between this segment's entries in the directory.
        std::size_t size = 0;
        std::array<Slot, capacity> slots = {};

        [[nodiscard]] static std::size_t home(std::uint64_t hash) noexcept { return (hash >> 32U) * capacity >> 32U; }
        [[nodiscard]] static std::size_t next(std::size_t place) noexcept {
            return place + 1 < capacity ? place + 1 : 0;
        }
        [[nodiscard]] std::size_t placeOf(const Item& item) const noexcept;
        void insert(Slot slot) noexcept;
        void remove(std::size_t place) noexcept;
    };

    [[nodiscard]] Segment& segmentOf(std::uint64_t hash) const noexcept {
        return *directory_[hash & (directory_.size() - 1)];
    }
    [[nodiscard]] Segment& makeSegment();
    void doubleDirectory();
    void split(std::uint64_t hash);

    Pool& pool_;
    std::vector<Segment*> directory_; ///< Empty, or a power of two long.
    std::size_t size_ = 0;
};

} // namespace kv
