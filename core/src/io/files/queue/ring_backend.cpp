#include "io/files/queue/ring_backend.hpp"

#include "io/files/queue/transfer_queue.hpp"

#include <algorithm>

namespace pinwheel::detail {

Result<void> RingBackend::start(Piece& piece) noexcept {
    unprepared_.push_back(piece);
    return {};
}

Poll RingBackend::poll() {
    if (!hasWork()) return Poll::Idle;
    thisScheduler->activities().beginIdler(activity_);
    if (ring_->hasCompletions()) takeCompletions();
    if (hasSubmissions()) submitSome();
    return Poll::Worked;
}

/// A ring does not tell which pieces have ended, until their completions are taken. So any that is in it may have.
void RingBackend::recordBacklog(GroupId group) noexcept {
    const auto isOfGroup = [group](const Piece& piece) { return piece.transfer->group() == group; };
    const bool mayHaveBacklog = ring_->hasCompletions() && std::ranges::any_of(inRing_, isOfGroup);
    backlogEnds_[indexOf(group)] = completionsTaken_ + (mayHaveBacklog ? countInRing_ : 0);
}

bool RingBackend::backlogRemains(GroupId group) const noexcept {
    return completionsTaken_ < backlogEnds_[indexOf(group)] && ring_->hasCompletions();
}

bool RingBackend::mayHaveWorkOutside(GroupId running) const noexcept {
    return queue_.shares().hasPiecesOutside(running) && hasWork();
}

void RingBackend::takeCompletions() noexcept {
    // Whose completions the kernel works on shows only afterwards. The oldest piece is the likeliest.
    if (inRing_.empty()) {
        steps_.chargeToLoop();
    } else {
        queue_.chargeFor(inRing_.front());
    }
    for (const IoRing::Completion& completion : ring_->takeCompletions()) {
        Piece& piece = *static_cast<Piece*>(completion.token);
        piece.unlink();
        --countInRing_;
        ++completionsTaken_;
        queue_.commandEnded(piece, completion.count);
    }
}

/// The kernel pins or copies each byte during a submission. So one turn submits only so much.
void RingBackend::submitSome() noexcept {
    constexpr std::size_t mostPieces = 32;
    constexpr std::size_t mostBytes = std::size_t{512} << 10U;

    std::size_t bytes = 0;
    for (std::size_t count = 0; count < mostPieces && bytes < mostBytes && !unprepared_.empty(); ++count) {
        Piece& piece = unprepared_.front();
        if (mustSubmitBefore(piece)) submit();
        unprepared_.pop_front();
        inRing_.push_back(piece);
        ++countInRing_;
        ring_->prepare(piece.command, &piece);
        ++unsubmitted_;
        bytes += piece.command.memory.size();
    }
    submit();
}

/// Each group's pieces go in calls that are charged to that group.
///
/// The kernel gives the disk none of a call's pieces until it has built them all. With long calls, the disk and the CPU
/// would take turns to be idle. So a call is short unless the disk has plenty to go on with.
bool RingBackend::mustSubmitBefore(const Piece& next) const noexcept {
    if (unsubmitted_ == 0) return false;
    if (next.transfer->group() != inRing_.back().transfer->group()) return true;
    const std::size_t longestCall = std::max<std::size_t>(2, countInRing_ / 16);
    return unsubmitted_ >= longestCall;
}

void RingBackend::submit() noexcept {
    queue_.chargeFor(inRing_.back());
    const bool allStarted = ring_->submit();
    if (allStarted) unsubmitted_ = 0;
}

} // namespace pinwheel::detail
