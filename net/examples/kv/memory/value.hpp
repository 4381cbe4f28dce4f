#pragma once

#include "block.hpp"

#include <memory>
#include <string_view>

namespace kv {

/// A longer value is shared between the store and the replies that quote it. A shorter one is quicker to copy.
inline constexpr std::size_t maxCopiedBytes = std::size_t{32} << 10U;

/// Bytes on their way into the store or out to a client. Any thread.
struct Value {
    std::string_view bytes;
    /// The block that holds the bytes, which then never change. Null if the bytes are borrowed.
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
