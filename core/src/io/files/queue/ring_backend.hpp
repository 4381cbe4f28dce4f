#pragma once

#include "io/files/queue/transfer_backend.hpp"
#include "loop/step_timer.hpp"

#include <pinwheel/core/detail/loop/queue_idler.hpp>

#include <array>
#include <memory>

namespace pinwheel::detail {

/// Gives pieces to an IoRing. As an idler, it lets the reactor sleep while they are in flight.
///
/// The pieces that fibers start during one turn go to the kernel at the next poll.
class RingBackend final : public TransferBackend, public QueueIdler {
public:
    RingBackend(std::unique_ptr<IoRing> ring, std::size_t depth, TransferQueue& queue, StepTimer& steps) noexcept
        : ring_{std::move(ring)}, depth_{depth}, queue_{queue}, steps_{steps} {}

    [[nodiscard]] std::size_t capacity() const noexcept override { return depth_; }
    Result<void> start(Piece& piece) noexcept override;
    [[nodiscard]] bool hasPieces() const noexcept { return !unprepared_.empty() || !inRing_.empty(); }

    [[nodiscard]] int fd() const override { return ring_->fd(); }
    Poll poll() override;
    bool prepareToSleep() override { return !hasWork(); }

    void recordBacklog(GroupId group) noexcept override;
    [[nodiscard]] bool backlogRemains(GroupId group) const noexcept override;
    [[nodiscard]] bool mayHaveWorkOutside(GroupId running) const noexcept override;

private:
    [[nodiscard]] bool hasSubmissions() const noexcept { return !unprepared_.empty() || unsubmitted_ != 0; }
    [[nodiscard]] bool hasWork() const noexcept { return hasSubmissions() || ring_->hasCompletions(); }
    void takeCompletions() noexcept;
    void submitSome() noexcept;
    [[nodiscard]] bool mustSubmitBefore(const Piece& next) const noexcept;
    void submit() noexcept;

    const std::unique_ptr<IoRing> ring_;
    const std::size_t depth_;
    TransferQueue& queue_;
    StepTimer& steps_;
    const ActivityId activity_ = internActivity(ActivityKind::Library, "io_uring");
    List<Piece> unprepared_;
    List<Piece> inRing_;          ///< Oldest first.
    std::size_t countInRing_ = 0; ///< The list does not count.
    std::size_t unsubmitted_ = 0; ///< So many at the end of `inRing_` may have yet to be submitted.
    std::uint64_t completionsTaken_ = 0;
    std::array<std::uint64_t, maxGroups> backlogEnds_{}; ///< As counts of completions.
};

} // namespace pinwheel::detail
