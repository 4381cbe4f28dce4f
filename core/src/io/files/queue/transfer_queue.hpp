#pragma once

#include "io/files/queue/disk_shares.hpp"
#include "io/files/queue/transfer_backend.hpp"
#include "loop/step_timer.hpp"

#include <pinwheel/core/detail/sched/scheduler.hpp>

#include <memory>
#include <vector>

namespace pinwheel::detail {

/// One reactor's transfers, from the call until the last piece has ended. Its reactor's thread only.
///
/// DiskShares chooses the group, and within a group the transfers take turns, a piece at a time. A transfer is in its
/// group's lane exactly while it wants a piece. Each has a fiber, so `Config::maxFibers` bounds the queue.
///
/// The loop starts and ends the pieces, and that takes CPU time, which is charged to their group. A debt holds a group
/// back only when its fibers want to run. So while the CPU is in demand, a long transfer's own fiber must begin each
/// round.
class TransferQueue : NonCopyable {
public:
    TransferQueue(Scheduler& scheduler, StepTimer& steps) noexcept;

    /// Once, before the first transfer.
    void setBackend(std::unique_ptr<TransferBackend> backend);

    /// Returns when the transfer has ended, and nothing uses its memory. Waits; fibers only.
    void run(FileTransfer& transfer, Deadline deadline) noexcept;

    // For the back end, on the loop.

    void commandEnded(Piece& piece, Result<std::size_t> count) noexcept;
    /// The work that follows is for this piece.
    void chargeFor(const Piece& piece) noexcept;

    [[nodiscard]] const DiskShares& shares() const noexcept { return shares_; }

private:
    class QueuedTransfer;

    /// Must follow each change to a transfer. It may end the transfer's wait.
    void update(FileTransfer& transfer) noexcept;
    void startPieces() noexcept;
    /// Starts the piece's command, or ends the piece if that fails.
    void startCommand(Piece& piece) noexcept;
    void endPiece(Piece& piece) noexcept;

    Scheduler& scheduler_;
    StepTimer& steps_;
    RelaxedCounter& inFlight_;
    RelaxedCounter& queued_;
    DiskShares shares_{*thisDiskUsers};
    std::array<List<FileTransfer>, maxGroups> lanes_;
    std::vector<Piece> pieces_;
    List<Piece> freePieces_;
    std::unique_ptr<TransferBackend> backend_;
};

} // namespace pinwheel::detail
