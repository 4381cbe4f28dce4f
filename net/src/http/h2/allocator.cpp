#include "http/h2/allocator.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>

namespace pinwheel::detail {
namespace {

/// Comes before the bytes of each block.
struct alignas(std::max_align_t) BlockHeader {
    std::size_t capacity;
    BlockHeader* nextSpare;
};

class SmallBlockCache : NonCopyable {
public:
    ~SmallBlockCache() {
        for (BlockHeader*& first : spare_) {
            while (first != nullptr) std::free(std::exchange(first, first->nextSpare));
        }
        room_ = 0;
    }

    /// Null if there is no memory.
    [[nodiscard]] BlockHeader* take(std::size_t size) noexcept {
        if (size > largest) return allocate(size);
        const std::size_t steps = (size + step - 1) / step;
        BlockHeader* block = spare_[steps];
        if (block == nullptr) return allocate(steps * step);
        spare_[steps] = block->nextSpare;
        room_ += footprintOf(*block);
        return block;
    }

    void giveBack(BlockHeader* block) noexcept {
        if (block->capacity > largest || footprintOf(*block) > room_) {
            std::free(block);
            return;
        }
        room_ -= footprintOf(*block);
        block->nextSpare = std::exchange(spare_[block->capacity / step], block);
    }

private:
    static constexpr std::size_t step = 32;
    static constexpr std::size_t largest = 512;

    [[nodiscard]] static std::size_t footprintOf(const BlockHeader& block) noexcept {
        return sizeof block + block.capacity;
    }
    [[nodiscard]] static BlockHeader* allocate(std::size_t capacity) noexcept {
        if (capacity > SIZE_MAX - sizeof(BlockHeader)) return nullptr;
        void* memory = std::malloc(sizeof(BlockHeader) + capacity);
        return memory != nullptr ? new (memory) BlockHeader{capacity, nullptr} : nullptr;
    }

    std::array<BlockHeader*, largest / step + 1> spare_{}; ///< By capacity.
    std::size_t room_ = std::size_t{1024} * 1024;          ///< How many more bytes may be kept.
};
thread_local SmallBlockCache smallBlocks;

BlockHeader* headerOf(void* bytes) noexcept { return static_cast<BlockHeader*>(bytes) - 1; }

void* allocateBlock(std::size_t size, void* /*data*/) noexcept {
    BlockHeader* block = smallBlocks.take(size);
    return block != nullptr ? block + 1 : nullptr;
}

void freeBlock(void* bytes, void* /*data*/) noexcept {
    if (bytes != nullptr) smallBlocks.giveBack(headerOf(bytes));
}

void* allocateZeroedBlock(std::size_t count, std::size_t size, void* data) noexcept {
    if (size != 0 && count > SIZE_MAX / size) return nullptr;
    void* bytes = allocateBlock(count * size, data);
    return bytes != nullptr ? std::memset(bytes, 0, count * size) : nullptr;
}

void* resizeBlock(void* bytes, std::size_t size, void* data) noexcept {
    void* resized = allocateBlock(size, data);
    if (resized == nullptr || bytes == nullptr) return resized;
    std::memcpy(resized, bytes, std::min(size, headerOf(bytes)->capacity));
    freeBlock(bytes, data);
    return resized;
}

} // namespace

nghttp2_mem http2Allocator() noexcept {
    return {.malloc = allocateBlock, .free = freeBlock, .calloc = allocateZeroedBlock, .realloc = resizeBlock};
}

} // namespace pinwheel::detail
