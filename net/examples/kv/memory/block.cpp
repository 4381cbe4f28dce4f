#include "block.hpp"

#include "../pacer.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <new>

namespace kv {
namespace {

constexpr std::size_t leastCachedBytes = std::size_t{32} << 10U;
/// Under a steady load, a block is wanted again before this has passed.
constexpr std::chrono::milliseconds releaseDelay{100};

thread_local BlockCache* thisBlockCache = nullptr;

BlockCache* cacheFor(std::size_t size) noexcept { return size >= leastCachedBytes ? thisBlockCache : nullptr; }

std::size_t logarithm(std::size_t powerOfTwo) noexcept {
    return static_cast<std::size_t>(std::countr_zero(powerOfTwo));
}

/// Gives the kernel the pages that lie wholly within `bytes`, and returns the address of the first.
char* discardPages(std::span<char> bytes) noexcept {
    static const auto pageSize = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* start = bytes.data();
    std::size_t length = bytes.size();
    if (std::align(pageSize, pageSize, start, length) == nullptr) return bytes.data();
    // This is only a hint: if it fails, `free` gives the same pages back later.
    madvise(start, length - length % pageSize, MADV_DONTNEED);
    return static_cast<char*>(start);
}

} // namespace

Block::Block(std::size_t leastBytes) {
    const std::size_t size = std::bit_ceil(leastBytes);
    BlockCache* cache = cacheFor(size);
    char* memory = cache != nullptr ? cache->take(size) : nullptr;
    if (memory == nullptr) memory = static_cast<char*>(::operator new(size));
    bytes_ = {memory, size};
}

Block::~Block() {
    if (BlockCache* cache = cacheFor(size())) {
        cache->put(bytes_);
    } else {
        ::operator delete(data());
    }
}

Block copyToBlock(std::string_view bytes, std::size_t leastBytes) {
    Block block{std::max(bytes.size(), leastBytes)};
    for (std::size_t copied = 0; copied < bytes.size();) {
        if (copied != 0) pinwheel::maybeYield();
        copied += bytes.copy(block.data() + copied, pieceBytes, copied);
    }
    return block;
}

void mapBlocksSeparately() noexcept {
    // This is only tuning: under an allocator that ignores it, such as a sanitizer's, the server still works.
    mallopt(M_MMAP_THRESHOLD, leastCachedBytes); // NOLINT(concurrency-mt-unsafe): no other thread has started
}

BlockCache::BlockCache() { thisBlockCache = this; }

BlockCache::~BlockCache() {
    thisBlockCache = nullptr;
    ::operator delete(unreleased_.data());
    while (bytes_ != 0) ::operator delete(takeLargest().data());
}

char* BlockCache::take(std::size_t size) noexcept {
    FreeBlock*& first = freeLists_[logarithm(size)];
    if (first == nullptr) return nullptr;
    bytes_ -= size;
    unusedBytes_ = std::min(unusedBytes_, bytes_);
    FreeBlock* taken = first;
    first = taken->next;
    return reinterpret_cast<char*>(taken);
}

void BlockCache::put(std::span<char> block) noexcept {
    FreeBlock*& first = freeLists_[logarithm(block.size())];
    first = new (block.data()) FreeBlock{first};
    bytes_ += block.size();
    if (!releaser_.armed()) scheduleRelease();
}

void BlockCache::scheduleRelease() noexcept {
    unusedBytes_ = bytes_;
    if (bytes_ > reserveBytes) releaser_.arm(releaseDelay);
}

std::span<char> BlockCache::takeLargest() noexcept {
    for (std::size_t size = std::bit_floor(bytes_); size != 0; size /= 2) {
        char* memory = take(size);
        if (memory != nullptr) return {memory, size};
    }
    return {};
}

void BlockCache::releaseSurplus() noexcept {
    const pinwheel::ActivityScope activity{"releasing memory"};
    const auto end = pinwheel::now() + housekeepingSlice;
    while (!unreleased_.empty() || unusedBytes_ > reserveBytes) {
        if (pinwheel::now() >= end) {
            releaser_.arm(pinwheel::Duration::zero());
            return;
        }
        if (unreleased_.empty()) {
            const std::size_t unused = unusedBytes_;
            unreleased_ = takeLargest();
            unusedBytes_ = unused - std::min(unused, unreleased_.size());
        }
        releasePiece();
    }
    scheduleRelease();
}

void BlockCache::releasePiece() noexcept {
    if (unreleased_.size() > 2 * pieceBytes) {
        unreleased_ = {unreleased_.data(), discardPages(unreleased_.last(pieceBytes))};
        return;
    }
    discardPages(unreleased_);
    ::operator delete(unreleased_.data());
    unreleased_ = {};
}

} // namespace kv
