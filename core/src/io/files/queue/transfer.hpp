#pragma once

#include "io/files/offsets.hpp"

#include <pinwheel/core/detail/list.hpp>
#include <pinwheel/core/detail/platform/file_platform.hpp>
#include <pinwheel/core/detail/sched/wait.hpp>
#include <pinwheel/core/file.hpp>

#include <span>

namespace pinwheel::detail {

class FileTransfer;

/// A part of a FileTransfer that is in flight.
struct Piece : Link {
    FileTransfer* transfer = nullptr;
    File::Range* range = nullptr;
    IoCommand command{};  ///< What is still to do.
    std::size_t size = 0; ///< What there was to do at first.
};

enum class PieceState : std::uint8_t {
    Unfinished, ///< Its command must run again.
    Ended,
};

/// The file that a FileTransfer works on.
struct TransferTarget {
    int fd;
    std::size_t alignment; ///< 1 unless the file is direct.
};

/// One call's reads or writes, on the stack of the fiber that waits for them.
///
/// The kernel works in the shard's time for each byte that it pins or copies, and the disk serves nobody else while it
/// serves one command. So the ranges go to the disk in pieces, several at once.
///
/// Pieces end in any order, and no memory is kept for a range but its `count`. So that has two meanings. Until the
/// range's first piece is cut, it is how much has been read in place. Then it becomes the whole length, and a piece
/// that meets the end of the file lowers it.
class FileTransfer : public Link, NonCopyable {
public:
    FileTransfer(IoDirection direction, TransferTarget target, std::span<File::Range> ranges) noexcept;

    [[nodiscard]] GroupId group() const noexcept { return group_; }
    [[nodiscard]] Waiter& waiter() noexcept { return waiter_; }

    /// Whether another piece may be cut now.
    [[nodiscard]] bool wantsPiece() const noexcept;
    /// Makes `piece` the next part, of up to `longest` bytes.
    void cut(Piece& piece, std::size_t longest) noexcept;
    /// Takes what a piece's command gave.
    [[nodiscard]] PieceState record(Piece& piece, Result<std::size_t> count) noexcept;

    /// A round is a few dozen pieces. After each, the transfer wants no more until `beginRound`.
    [[nodiscard]] bool needsNewRound() const noexcept { return hasPiecesLeft() && piecesLeftInRound_ == 0; }
    void beginRound() noexcept { piecesLeftInRound_ = piecesInRound; }

    /// Gives up the ranges of which no piece has been cut, and the rest of a direct read.
    void withdrawUnstarted() noexcept;
    [[nodiscard]] bool anyWasWithdrawn() const noexcept { return anyWasWithdrawn_; }

    [[nodiscard]] bool hasEnded() const noexcept { return bytesInFlight_ == 0 && !hasPiecesLeft(); }
    /// Once it has ended. The first error, or `timed_out` if anything was withdrawn.
    [[nodiscard]] Result<void> result() const noexcept;

private:
    static constexpr unsigned piecesInRound = 32;

    [[nodiscard]] bool isDirect() const noexcept { return isAlignmentOfDirectFile(target_.alignment); }
    [[nodiscard]] bool hasPiecesLeft() const noexcept { return !error_ && !ranges_.empty(); }
    void skipFinishedRanges() noexcept;
    /// Moves a piece on by `count` bytes.
    [[nodiscard]] PieceState advance(Piece& piece, std::size_t count) noexcept;

    const IoDirection direction_;
    const TransferTarget target_;
    const GroupId group_ = thisGroup;
    Waiter waiter_;

    std::span<File::Range> ranges_;      ///< Those with pieces left to cut.
    std::optional<std::size_t> cutUpTo_; ///< In the first of those, once a piece of it has been cut.
    std::size_t bytesInFlight_ = 0;
    unsigned piecesLeftInRound_ = piecesInRound;
    bool anyWasWithdrawn_ = false;
    std::error_code error_;
};

} // namespace pinwheel::detail
