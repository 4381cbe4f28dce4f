#include <pinwheel/net/detail/socket/byte_queue.hpp>

#include <algorithm>
#include <array>
#include <bit>

namespace pinwheel::detail {
namespace {

/// Blocks of `ByteQueue::blockSize` that no queue uses. The last that was given back is used next, while it is still in
/// the cache.
class SpareBlocks {
public:
    [[nodiscard]] std::unique_ptr<char[]> takeOrAllocate() {
        if (count_ == 0) return std::make_unique_for_overwrite<char[]>(ByteQueue::blockSize);
        --count_;
        return std::move(blocks_[count_]);
    }

    /// Frees the block if there are enough.
    void giveBack(std::unique_ptr<char[]> block) noexcept {
        if (count_ == blocks_.size()) return;
        blocks_[count_] = std::move(block);
        ++count_;
    }

private:
    std::array<std::unique_ptr<char[]>, 256> blocks_;
    std::size_t count_ = 0;
};
thread_local SpareBlocks spareBlocks;

} // namespace

void ByteQueue::makeRoom(std::size_t least) {
    const std::string_view held = view();
    // Moving a long queue to the front to gain a little room, again and again, would take quadratic time.
    const bool cheapToMove = held.size() <= std::max(begin_, blockSize);
    std::unique_ptr<char[]> outgrown; // keeps `held` valid until it is copied
    if (held.size() + least > capacity_ || !cheapToMove) {
        const std::size_t capacity = std::max({std::bit_ceil(held.size() + least), 2 * capacity_, blockSize});
        std::unique_ptr<char[]> larger =
            capacity == blockSize ? spareBlocks.takeOrAllocate() : std::make_unique_for_overwrite<char[]>(capacity);
        outgrown = std::exchange(memory_, std::move(larger));
        capacity_ = capacity;
    }
    std::ranges::copy(held, memory_.get());
    begin_ = 0;
    end_ = held.size();
}

void ByteQueue::release() noexcept {
    if (capacity_ == blockSize) spareBlocks.giveBack(std::move(memory_));
    memory_.reset();
    capacity_ = 0;
}

} // namespace pinwheel::detail
