#include "io/files/queue/transfer.hpp"

#include <algorithm>

namespace pinwheel::detail {
namespace {

/// Enough to keep a disk streaming. More would only make the group's other calls wait behind this one.
constexpr std::size_t mostDirectBytesInFlight = std::size_t{4} << 20U;

// A direct read only has its pages pinned. A buffered one is copied in the shard's time, in one call with all the
// others that have ended. So these are small, and the kernel's own read-ahead keeps the disk busy.
constexpr std::size_t mostBufferedBytesInFlight = std::size_t{128} << 10U;
constexpr std::size_t longestBufferedPiece = std::size_t{64} << 10U;

} // namespace

FileTransfer::FileTransfer(IoDirection direction, TransferTarget target, std::span<File::Range> ranges) noexcept
    : direction_{direction}, target_{target}, ranges_{ranges} {
    skipFinishedRanges();
}

bool FileTransfer::wantsPiece() const noexcept {
    const std::size_t mostInFlight = isDirect() ? mostDirectBytesInFlight : mostBufferedBytesInFlight;
    return hasPiecesLeft() && piecesLeftInRound_ != 0 && bytesInFlight_ < mostInFlight;
}

void FileTransfer::cut(Piece& piece, std::size_t longest) noexcept {
    File::Range& range = ranges_.front();
    if (!cutUpTo_) { // here `count` changes its meaning
        cutUpTo_ = range.count;
        range.count = range.buffer.size();
    }
    const std::size_t limit =
        isDirect() ? std::max(longest, target_.alignment) : std::min(longest, longestBufferedPiece);

    const std::size_t start = *cutUpTo_;
    piece.transfer = this;
    piece.range = &range;
    piece.size = std::min(range.count - start, limit);
    piece.command = {direction_, target_.fd, range.offset + start, range.buffer.subspan(start, piece.size)};

    *cutUpTo_ += piece.size;
    bytesInFlight_ += piece.size;
    --piecesLeftInRound_;
    skipFinishedRanges();
}

PieceState FileTransfer::record(Piece& piece, Result<std::size_t> count) noexcept {
    if (!count && count.error() == std::errc::interrupted) return PieceState::Unfinished;
    if (!count && !error_) error_ = count.error();
    const PieceState state = count ? advance(piece, *count) : PieceState::Ended;
    if (state == PieceState::Ended) bytesInFlight_ -= piece.size;
    return state;
}

PieceState FileTransfer::advance(Piece& piece, std::size_t count) noexcept {
    IoCommand& command = piece.command;
    command.advance(count);
    if (command.memory.empty()) return PieceState::Ended;

    // Only the end of the file makes a direct read stop in the middle of a block, and the rest would be misaligned.
    const bool fileHasEnded = count == 0 || count % target_.alignment != 0;
    if (!fileHasEnded) return PieceState::Unfinished;
    File::Range& range = *piece.range;
    range.count = std::min<std::size_t>(range.count, command.offset - range.offset);
    skipFinishedRanges();
    return PieceState::Ended;
}

void FileTransfer::skipFinishedRanges() noexcept {
    while (!ranges_.empty()) {
        const File::Range& range = ranges_.front();
        const bool hasPieces = cutUpTo_ ? *cutUpTo_ < range.count : range.count < range.buffer.size();
        if (hasPieces) return;
        ranges_ = ranges_.subspan(1);
        cutUpTo_.reset();
    }
}

/// A range that has begun runs to its end, unless it is a direct read. A write must, since a timeout means that nothing
/// was written. A buffered read must, since `readAt` promises it.
void FileTransfer::withdrawUnstarted() noexcept {
    const bool mayStopMidway = isDirect() && direction_ == IoDirection::Read;
    const std::size_t kept = cutUpTo_ && !mayStopMidway ? 1 : 0;
    anyWasWithdrawn_ = ranges_.size() > kept;
    ranges_ = ranges_.first(kept);
}

Result<void> FileTransfer::result() const noexcept {
    if (error_) return failure(error_);
    if (anyWasWithdrawn_) return failure(std::errc::timed_out);
    return {};
}

} // namespace pinwheel::detail
