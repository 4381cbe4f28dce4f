#pragma once

// What the layers above may ask of the reactor that hosts them, beyond its public calls. All of it is for the
// reactor's own thread.

#include <pinwheel/core/detail/diag/label.hpp>
#include <pinwheel/core/detail/diag/live_stats.hpp>
#include <pinwheel/core/detail/diag/logging.hpp>
#include <pinwheel/core/detail/diag/printable.hpp>
#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/detail/io/look_up.hpp>
#include <pinwheel/core/detail/loop/inbox.hpp>
#include <pinwheel/core/detail/loop/queue_idler.hpp>
#include <pinwheel/core/detail/loop/waker.hpp>
#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/core/detail/platform/thread_condition.hpp>
#include <pinwheel/core/detail/platform/threads.hpp>
#include <pinwheel/core/detail/sched/fairness.hpp>
#include <pinwheel/core/detail/sched/fiber_body.hpp>
#include <pinwheel/core/detail/sched/fiber_control.hpp>
#include <pinwheel/core/detail/sched/outcome.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>
#include <pinwheel/core/detail/sched/wait.hpp>
#include <pinwheel/core/detail/sched/wait_set.hpp>
#include <pinwheel/core/detail/sync/completion.hpp>
#include <pinwheel/core/detail/sync/shared_channel.hpp>
#include <pinwheel/core/detail/text.hpp>
#include <pinwheel/core/detail/time/external_work.hpp>

#include <memory>

namespace pinwheel::detail {

/// Ties a reactor's stop to something larger.
class StopPartner {
public:
    /// The reactor has begun to stop.
    virtual void stopBegan() noexcept = 0;
    /// Asked on every turn of a stopping reactor that has nothing left to run. It serves its idlers until this agrees.
    [[nodiscard]] virtual bool mayExit() noexcept = 0;

protected:
    ~StopPartner() = default;
};

void setStopPartner(StopPartner* partner) noexcept;

/// `Reactor::registerIdler`, for an idler whose backlog deadlines wait for.
void registerQueueIdler(QueueIdler& idler);

[[nodiscard]] std::shared_ptr<LiveStats> sharedLiveStats() noexcept;

/// Throws `Error::NoEpollIdler` if nothing could wake the reactor.
[[nodiscard]] const std::shared_ptr<Inbox>& sharedInbox();

/// Paces an idler that has found a queue of work: it reads as busy from the start, however long the work takes, and
/// stops in time for timers and fibers to have their turn.
class WorkSlice {
public:
    WorkSlice() noexcept;

    /// Whether there is time for one more item. The first always fits.
    [[nodiscard]] bool takeOne() noexcept { return taken_++ != nextCheck_ || extend(); }

private:
    [[nodiscard]] bool extend() noexcept;

    unsigned taken_ = 0;
    unsigned nextCheck_ = 1;
};

} // namespace pinwheel::detail
