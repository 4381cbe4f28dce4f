#pragma once

#include "block.hpp"

#include <memory>
#include <string_view>

namespace kv {

/// Anything longer is shared between the store and the replies that quote it. The rest is quicker to copy.
inline constexpr std::size_t maxCopiedBytes = std::size_t{32} << 10U;

/// Bytes on their way into the store or out to a client. Any thread.
struct Value {
    std::string_view bytes;
    /// If set, it holds the bytes, and they never change. Otherwise they are borrowed.
    std::shared_ptr<const Block> owner = nullptr;

    /// Borrows short bytes, and copies long ones so that they can be shared. Waits if they are more than `pieceBytes`;
    /// fibers only.
    [[nodiscard]] static Value of(std::string_view bytes) {
        if (bytes.size() <= maxCopiedBytes) return {bytes};
        const auto block = std::make_shared<const Block>(copyToBlock(bytes));
        return {block->first(bytes.size()), block};
    }
};

} // namespace kv
