#pragma once

#include "../pacer.hpp"
#include "block.hpp"

#include <algorithm>
#include <span>
#include <string_view>

namespace kv {

/// What a client has sent and the server has yet to run, in one piece. Unlike a `BufferedStream`'s, this buffer grows
/// to hundreds of megabytes without holding up the shard. It has no memory while it is empty. One fiber at a time.
class Input {
public:
    /// Valid until the next `room` or `consume`. Never waits.
    [[nodiscard]] std::string_view bytes() const noexcept { return {block_.data() + begin_, end_ - begin_}; }
    [[nodiscard]] bool empty() const noexcept { return begin_ == end_; }

    /// Space at the back, to read into. `commit` then says how much was read. May wait; fibers only.
    [[nodiscard]] std::span<char> room() {
        if (block_.size() - end_ < leastRoom) {
            // Blocks come in powers of two, so even a long command is moved less than twice in all.
            const std::size_t held = bytes().size();
            const std::size_t preferred = std::clamp(4 * held, leastCapacity, mostPreferredCapacity);
            block_ = copyToBlock(bytes(), std::max(held + leastRoom, preferred));
            end_ -= begin_;
            begin_ = 0;
        }
        return {block_.data() + end_, std::min(block_.size() - end_, pieceBytes)};
    }
    /// Adds the first `count` bytes of `room` to the input. Never waits.
    void commit(std::size_t count) noexcept { end_ += count; }
    /// Drops bytes from the front. Never waits.
    void consume(std::size_t count) noexcept {
        begin_ += count;
        if (empty()) *this = {};
    }

private:
    static constexpr std::size_t leastRoom = std::size_t{4} << 10U;
    static constexpr std::size_t leastCapacity = std::size_t{32} << 10U;
    static constexpr std::size_t mostPreferredCapacity = std::size_t{4} << 20U;

    Block block_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
};

} // namespace kv
