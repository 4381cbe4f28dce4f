#include <pinwheel/net/detail/socket/byte_queue.hpp>

#include <algorithm>
#include <array>
#include <bit>

namespace pinwheel::detail {
namespace {

/// The block that was given back last is used next, while it is still in the cache.
struct SpareBlocks {
    std::array<std::unique_ptr<char[]>, 256> blocks;
    std::size_t count = 0;
};
thread_local SpareBlocks spareBlocks;

} // namespace

void ByteQueue::makeRoom(std::size_t least) {
    const std::string_view held = view();
    // Moving a long queue to the front to gain a little room, again and again, would take quadratic time.
    const bool cheapToMove = held.size() <= std::max(begin_, blockSize);
    std::unique_ptr<char[]> outgrown;
    if (held.size() + least > capacity_ || !cheapToMove) {
        const std::size_t capacity = std::max({std::bit_ceil(held.size() + least), 2 * capacity_, blockSize});
        const bool reuses = capacity == blockSize && spareBlocks.count != 0;
        outgrown = std::exchange(memory_, reuses ? std::move(spareBlocks.blocks[--spareBlocks.count])
                                                 : std::make_unique_for_overwrite<char[]>(capacity));
        capacity_ = capacity;
    }
    std::ranges::copy(held, memory_.get());
    begin_ = 0;
    end_ = held.size();
}

void ByteQueue::release() noexcept {
    if (capacity_ == blockSize && spareBlocks.count != spareBlocks.blocks.size())
        spareBlocks.blocks[spareBlocks.count++] = std::move(memory_);
    memory_.reset();
    capacity_ = 0;
}

} // namespace pinwheel::detail
