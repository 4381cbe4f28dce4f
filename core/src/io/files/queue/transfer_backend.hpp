#pragma once

#include "io/files/queue/transfer.hpp"

namespace pinwheel::detail {

class TransferQueue;

/// What carries out the pieces of one reactor's TransferQueue. Its reactor's thread only.
class TransferBackend : NonCopyable {
public:
    virtual ~TransferBackend() = default;

    /// The most pieces that it can have at once.
    [[nodiscard]] virtual std::size_t capacity() const noexcept = 0;

    /// Starts the piece's command. If that succeeds, the loop later calls `TransferQueue::commandEnded`.
    [[nodiscard]] virtual Result<void> start(Piece& piece) noexcept = 0;
};

} // namespace pinwheel::detail
