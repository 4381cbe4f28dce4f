#pragma once

// Who survives a stop. The rest of the library asks this policy, and decides nothing itself.
//
// A stop must end, and yet clean-up must be able to wait, to start fibers and to hand work to other reactors. So a stop
// cancels all ordinary work, and exempts only what clean-up starts, for only as long as some clean-up is still running.
//
//     what                           when the stop begins        if it starts during the stop
//     an Ordinary fiber              cancelled                   cancelled, unless clean-up starts it
//     a Service fiber                cancelled                   cancelled
//     a Delegated or CleanUp fiber   left to its owner           left to its owner
//     a task                         one more tick if runnable   dropped
//     work in the inbox              runs                        refused, though wake-ups are accepted
//     a one-way message              runs                        refused, unless an uncancelled fiber sends it
//
// A message that only destroys an object is clean-up, and does not ask. A StopPartner may refuse work for the inbox a
// little early, from the moment that its whole group is told to stop.

#include <pinwheel/core/cancel.hpp>
#include <pinwheel/core/detail/sched/fiber_control.hpp>

#include <cstddef>
#include <cstdint>

namespace pinwheel::detail {

class Inbox;

/// How a stop treats a fiber.
enum class StopRole : std::uint8_t {
    Ordinary,
    /// Takes on new work from outside, which is never clean-up, whoever starts it.
    Service,
    /// Works for an owner that waits for it elsewhere, and that passes its own cancellation on.
    Delegated,
    /// As Delegated, for an owner that is cleaning up. That cannot be skipped, so `Config::maxFibers` does not apply.
    CleanUp,
};

/// Ties a reactor's stop to that of a group of reactors.
class StopPartner {
public:
    /// The reactor has begun to stop.
    virtual void stopBegan() noexcept = 0;
    /// Whether the group has begun to stop, though this reactor may not have heard yet.
    [[nodiscard]] virtual bool isStopping() const noexcept = 0;
    /// Asked on every turn of a stopping reactor that has nothing left to run. Until the answer is true, the reactor
    /// goes on serving its idlers.
    [[nodiscard]] virtual bool mayExit() noexcept = 0;

protected:
    ~StopPartner() = default;
};

/// One reactor's stop. Its reactor's thread only.
class StopPolicy : NonCopyable {
public:
    /// The inbox is null for a reactor that has none.
    explicit StopPolicy(Inbox* inbox) noexcept : inbox_{inbox} {}

    void setPartner(StopPartner* partner) noexcept { partner_ = partner; }
    [[nodiscard]] bool stopping() const noexcept { return stopping_; }

    // The course of a run, for the loop.

    /// Lets the inbox accept work, unless a stop has been asked for already.
    void beginRun() noexcept;
    /// Once, while not stopping.
    void beginStop() noexcept;
    /// On each turn of a stop: ends the exemptions if no clean-up is left.
    void advanceStop() noexcept;
    [[nodiscard]] bool stopIsComplete() noexcept;
    /// Lets the reactor run again.
    void endRun() noexcept { stopping_ = false; }

    // Fibers.

    /// Before a CleanUp fiber starts, or a Delegated one is cancelled: has this reactor join the stop that the clean-up
    /// belongs to.
    void beginStopIfPartnerHas() noexcept;
    void fiberStarted(FiberControl& fiber) noexcept {
        if (stopping_) [[unlikely]]
            admitDuringStop(fiber);
    }
    /// Just before the whole of `fiber` is first cancelled.
    void fiberCancelled(const FiberControl& fiber) noexcept {
        if (stopping_ && !isCleaningUp(fiber)) ++fibersCleaningUp_;
    }
    void fiberEnded(const FiberControl& fiber) noexcept {
        if (stopping_ && isCleaningUp(fiber)) [[unlikely]]
            --fibersCleaningUp_;
    }

    // Tasks.

    /// The task leaves the list when it is unlinked.
    void taskStarted(RunnableTask& task) noexcept { tasks_.push_back(task); }
    /// Whether a task may be scheduled, or have a further tick.
    [[nodiscard]] bool allowsTicks() const noexcept { return !stopping_; }

    // Work for other reactors.

    /// Whether the running code may send a one-way message. Nobody waits for one, so a chain of them could outlast a
    /// stop if the loop or cancelled fibers could send.
    [[nodiscard]] bool allowsOneWayMessage() const noexcept {
        return !stopping_ || (thisScheduler->current() != nullptr && !isCancelled());
    }

    /// The role of a fiber that another reactor starts, to do work that the current fiber waits for.
    [[nodiscard]] StopRole roleOfDelegate() const noexcept {
        return stopping_ && isCleaningUp(*thisScheduler->current()) ? StopRole::CleanUp : StopRole::Delegated;
    }

private:
    /// During a stop: whether all that the fiber can still do is clean-up, its own or an owner's.
    [[nodiscard]] static bool isCleaningUp(const FiberControl& fiber) noexcept {
        return fiber.wholeFiber.cancelled || fiber.stopRole == StopRole::CleanUp;
    }

    void admitDuringStop(FiberControl& fiber) noexcept;
    [[nodiscard]] static bool exemptsChildrenOf(const FiberControl* parent) noexcept;
    void cancelNewFibers() noexcept;
    void dropParkedTasks() noexcept;

    bool stopping_ = false;
    std::size_t fibersCleaningUp_ = 0; ///< Counted during a stop only.
    std::uint64_t lastIdVisited_ = 0;  ///< By `cancelNewFibers`.
    List<RunnableTask> tasks_;
    Inbox* inbox_;
    StopPartner* partner_ = nullptr;
};

/// Null on a thread that has no reactor.
extern thread_local constinit StopPolicy* thisStopPolicy [[gnu::tls_model("initial-exec")]];

} // namespace pinwheel::detail
