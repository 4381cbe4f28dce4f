#pragma once

#include "block.hpp"

#include <boost/intrusive/list.hpp>

#include <array>
#include <cstddef>

namespace kv {

/// Freeing millions of small objects one by one would pause the shard, so they live in a Pool, which can drop them all
/// in constant time.
///
/// A pool cuts Blocks, the slabs, into cells of one size each. It frees a slab as soon as the slab's last cell is free.
/// No call waits; one thread at a time.
class Pool {
public:
    Pool() = default;
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool();

    /// Aligned for a pointer. Throws `std::bad_alloc`.
    [[nodiscard]] void* allocate(std::size_t bytes);
    void deallocate(void* memory) noexcept;
    /// Whether `memory` is just what `allocate(bytes)` would give: neither too small nor wasteful.
    [[nodiscard]] static bool isRightSize(const void* memory, std::size_t bytes) noexcept;

    /// Ends all allocations, and leaves their slabs for `freeDropped`.
    void dropAll() noexcept;
    /// Frees one slab that `dropAll` has left. False if there is none.
    bool freeDropped() noexcept;

private:
    using Hook = boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;
    struct Slab;
    /// The word before each allocation.
    union Cell {
        Slab* slab;
        Cell* nextFree;
    };
    /// Lies at the start of its own block.
    struct Slab {
        Block block;
        std::size_t cellBytes;
        std::size_t usedBytes = sizeof(Slab); ///< What lies past this offset has never been handed out.
        std::size_t cellsInUse = 0;
        Cell* firstFree = nullptr;
        Hook allSlabsHook = {};
        Hook openSlabsHook = {};

        [[nodiscard]] bool isFull() const noexcept;
        [[nodiscard]] Cell* takeCell() noexcept;
    };
    template <Hook Slab::* Member>
    using Slabs = boost::intrusive::list<Slab, boost::intrusive::member_hook<Slab, Hook, Member>>;
    using OpenSlabs = Slabs<&Slab::openSlabsHook>;

    [[nodiscard]] OpenSlabs& openSlabs(std::size_t cellBytes) noexcept;
    void addSlab(std::size_t cellBytes);
    static void destroy(Slab* slab) noexcept;

    Slabs<&Slab::allSlabsHook> slabs_;
    Slabs<&Slab::allSlabsHook> dropped_;
    std::array<OpenSlabs, 256> open_; ///< The slabs with a free cell, by size class, up to 4 GiB.
};

} // namespace kv
