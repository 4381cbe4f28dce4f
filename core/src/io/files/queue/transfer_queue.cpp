#include "io/files/queue/transfer_queue.hpp"

#include <pinwheel/core/detail/sched/operation.hpp>
#include <pinwheel/core/detail/time/timers.hpp>

namespace pinwheel::detail {

/// A disk cannot be interrupted, so a cancel only withdraws what has not started.
class TransferQueue::QueuedTransfer : NonCopyable {
public:
    QueuedTransfer(TransferQueue& queue, FileTransfer& transfer) noexcept : queue_{queue}, transfer_{transfer} {
        tellQueue();
    }

    [[nodiscard]] Result<void> waitForEnd(Deadline deadline) {
        for (;;) {
            PINWHEEL_TRY(wait(transfer_.waiter(), deadline, "the disk"));
            if (transfer_.hasEnded()) return {};

            // The end of each round ends the wait with success, even past the deadline or after a cancel.
            transfer_.waiter().rearm();
            throwIfCancelled();
            if (hasPassed(deadline)) return failure(std::errc::timed_out);
            transfer_.beginRound();
            tellQueue();
        }
    }

    [[nodiscard]] CancelRequest requestCancel() noexcept {
        transfer_.withdrawUnstarted();
        tellQueue();
        return CancelRequest::Pending;
    }

private:
    void tellQueue() noexcept {
        queue_.update(transfer_);
        queue_.startPieces();
    }

    ExternalWork externalWork_;
    TransferQueue& queue_;
    FileTransfer& transfer_;
};

TransferQueue::TransferQueue(Scheduler& scheduler, StepTimer& steps) noexcept
    : scheduler_{scheduler}, steps_{steps},
      inFlight_{scheduler.liveStats().counters.of<&ReactorStats::fileOperationsInFlight>()},
      queued_{scheduler.liveStats().counters.of<&ReactorStats::fileOperationsQueued>()} {}

void TransferQueue::setBackend(std::unique_ptr<TransferBackend> backend) {
    pieces_.resize(backend->capacity());
    for (Piece& piece : pieces_) freePieces_.push_back(piece);
    backend_ = std::move(backend);
}

void TransferQueue::run(FileTransfer& transfer, Deadline deadline) noexcept {
    QueuedTransfer operation{*this, transfer};
    (void)awaitOperation(operation, deadline); // the transfer knows how it ended
}

void TransferQueue::commandEnded(Piece& piece, Result<std::size_t> count) noexcept {
    chargeFor(piece);
    const PieceState state = piece.transfer->record(piece, count);
    if (state == PieceState::Ended) {
        endPiece(piece);
    } else {
        startCommand(piece);
    }
    startPieces();
}

void TransferQueue::chargeFor(const Piece& piece) noexcept {
    steps_.chargeTo(scheduler_.groups()[piece.transfer->group()].account);
}

void TransferQueue::update(FileTransfer& transfer) noexcept {
    if (transfer.needsNewRound()) {
        const bool cpuIsInDemand = groupCount() > 1 && scheduler_.hasRunnable();
        if (!cpuIsInDemand) transfer.beginRound();
    }

    List<FileTransfer>& lane = lanes_[indexOf(transfer.group())];
    if (transfer.wantsPiece() && !transfer.is_linked()) {
        lane.push_back(transfer);
        queued_.add();
    } else if (!transfer.wantsPiece() && transfer.is_linked()) {
        transfer.unlink();
        queued_.subtract();
    }
    shares_.setWaiting(transfer.group(), !lane.empty());
    if (transfer.hasEnded() || transfer.needsNewRound()) transfer.waiter().complete();
}

void TransferQueue::startPieces() noexcept {
    if (!shares_.anyIsWaiting()) return;
    if (groupCount() > 1) shares_.lookForRivals(realNow());

    while (!freePieces_.empty()) {
        const std::optional<GroupId> group = shares_.next();
        if (!group) return;
        List<FileTransfer>& lane = lanes_[indexOf(*group)];
        FileTransfer& transfer = lane.front();
        lane.pop_front();
        lane.push_back(transfer);
        Piece& piece = freePieces_.front();
        freePieces_.pop_front();

        transfer.cut(piece, shares_.longestPiece());
        shares_.started(*group, piece.size);
        inFlight_.add();
        update(transfer);
        startCommand(piece);
    }
}

void TransferQueue::startCommand(Piece& piece) noexcept {
    const Result<void> started = backend_->start(piece);
    if (started) return;
    (void)piece.transfer->record(piece, failure(started.error())); // such an error always ends the piece
    endPiece(piece);
}

void TransferQueue::endPiece(Piece& piece) noexcept {
    shares_.ended(piece.transfer->group(), piece.size);
    inFlight_.subtract();
    freePieces_.push_front(piece);
    update(*piece.transfer);
}

} // namespace pinwheel::detail
