#pragma once

// Freeing memory can take long: the kernel needs tens of milliseconds to take back a gigabyte, and `free` decides by
// itself when to hand over all that has piled up. So whatever a client can make large or numerous lives in Blocks, and
// their pages go back a few at a time.

#include "../housekeeping.hpp"

#include <pinwheel/core.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace kv {

/// Owns uninitialised bytes. Destroying one is quick whatever its size, on a thread that has a BlockCache. No call
/// waits; any thread.
class Block {
public:
    Block() = default;
    /// Rounds up to a power of two. Throws `std::bad_alloc`.
    explicit Block(std::size_t leastBytes);
    Block(Block&& other) noexcept : bytes_{std::exchange(other.bytes_, {})} {}
    Block& operator=(Block other) noexcept {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~Block();

    [[nodiscard]] char* data() const noexcept { return bytes_.data(); }
    [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
    [[nodiscard]] std::string_view first(std::size_t count) const noexcept { return {data(), count}; }

private:
    std::span<char> bytes_;
};

/// Copies `bytes` to the start of a new Block. Waits if they are more than `pieceBytes`; fibers only.
[[nodiscard]] Block copyToBlock(std::string_view bytes, std::size_t leastBytes = 0);

/// In `malloc`'s heap, freed Blocks would merge, and go back to the kernel all at once. So this has `malloc` map each
/// large Block by itself. Never waits; call it before any thread starts.
void mapBlocksSeparately() noexcept;

/// Freeing a large Block in place would pause the shard. So a BlockCache keeps the large Blocks that are destroyed on
/// its thread for reuse, and frees in the background those that stay unused. A thread has at most one cache. No call
/// waits; its reactor's thread only.
class BlockCache {
public:
    /// The cache never frees this much, so a shard that caches less sets no timer.
    static constexpr std::size_t reserveBytes = std::size_t{4} << 20U;

    BlockCache();
    BlockCache(const BlockCache&) = delete;
    BlockCache& operator=(const BlockCache&) = delete;
    ~BlockCache();

    /// The bytes that the cache has yet to free or to hand out.
    [[nodiscard]] std::size_t bytes() const noexcept { return bytes_ + unreleased_.size(); }

private:
    friend Block;

    /// Lies at the start of a cached block, and links it to the next of that size.
    struct FreeBlock {
        FreeBlock* next;
    };

    /// Null if no block of that size is cached.
    [[nodiscard]] char* take(std::size_t size) noexcept;
    void put(std::span<char> block) noexcept;
    [[nodiscard]] std::span<char> takeLargest() noexcept;
    /// Starts a period at whose end the bytes that nobody has needed are freed.
    void scheduleRelease() noexcept;
    void releaseSurplus() noexcept;
    void releasePiece() noexcept;

    std::array<FreeBlock*, 64> freeLists_{}; ///< Indexed by the logarithm of the size.
    std::size_t bytes_ = 0;                  ///< The total size of the blocks in `freeLists_`.
    std::size_t unusedBytes_ = 0;            ///< The least that `bytes_` has been since `scheduleRelease`.
    std::span<char> unreleased_;             ///< The front of the block that is being freed, which still has its pages.
    pinwheel::Alarm releaser_{housekeeping(), [this] { releaseSurplus(); }};
};

} // namespace kv
