#pragma once

#include "block.hpp"

#include <boost/intrusive/list.hpp>

#include <array>
#include <cstddef>

namespace kv {

/// Memory for millions of small objects, which can all be dropped in constant time.
///
/// It cuts Blocks, the slabs, into cells of one size each. A slab goes as soon as its last cell is free. No call waits;
/// one thread at a time.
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
    [[nodiscard]] static bool suits(const void* memory, std::size_t bytes) noexcept;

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
        std::size_t cutBytes = sizeof(Slab); ///< What lies past this has never been handed out.
        std::size_t cellsInUse = 0;
        Cell* firstFree = nullptr;
        Hook amongAll = {};
        Hook amongOpen = {};

        [[nodiscard]] bool isFull() const noexcept;
        [[nodiscard]] Cell* takeCell() noexcept;
    };
    template <Hook Slab::* Member>
    using Slabs = boost::intrusive::list<Slab, boost::intrusive::member_hook<Slab, Hook, Member>>;
    using OpenSlabs = Slabs<&Slab::amongOpen>;

    [[nodiscard]] OpenSlabs& openSlabs(std::size_t cellBytes) noexcept;
    void addSlab(std::size_t cellBytes);
    static void destroy(Slab* slab) noexcept;

    Slabs<&Slab::amongAll> slabs_;
    Slabs<&Slab::amongAll> dropped_;
    std::array<OpenSlabs, 256> open_; ///< Those with a free cell, by size class. They reach to 4 GiB.
};

} // namespace kv
