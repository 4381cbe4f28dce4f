#include <pinwheel/core/offload.hpp>

#include "loop/reactor_state.hpp"

#include <pinwheel/core/detail/io/look_up.hpp>
#include <pinwheel/core/detail/sched/operation.hpp>
#include <pinwheel/core/detail/sync/completion.hpp>

#include <utility>

namespace pinwheel::detail {
namespace {

/// Work on a helper thread. It cannot be interrupted, so a cancel only withdraws work that has not started.
class OffloadOperation : NonCopyable {
public:
    OffloadOperation(HelperPool& pool, HelperPool::Work& work, const char* what) : pool_{pool}, ended_{what} {
        ticket_ = pool_.submit([this, &work] {
            work();
            ended_.signal();
        });
    }

    [[nodiscard]] Result<void> waitForEnd(Deadline deadline) { return ended_.wait(deadline); }

    [[nodiscard]] CancelRequest requestCancel() noexcept {
        const bool withdrawn = pool_.withdraw(ticket_);
        return withdrawn ? CancelRequest::Withdrawn : CancelRequest::Pending;
    }

private:
    ExternalWork externalWork_;
    HelperPool& pool_;
    Completion ended_;
    HelperTicket ticket_{};
};

} // namespace

Result<void> runOnHelper(std::move_only_function<void()> work, Deadline deadline) {
    requireFiber("offload");
    return runInPool(thisReactor->helpers, std::move(work), deadline, "offload");
}

Result<void> runInPool(HelperPool& pool, HelperPool::Work work, Deadline deadline, const char* what) {
    throwIfCancelled();
    OffloadOperation operation{pool, work, what};
    const OperationEnd end = awaitOperation(operation, deadline);
    if (end == OperationEnd::Ended) return {};
    throwIfCancelled();
    return failure(std::errc::timed_out);
}

LookUp::LookUp(std::move_only_function<void()> work) : ticket_{thisReactor->lookUps.submit(std::move(work))} {}

LookUp::~LookUp() {
    (void)thisReactor->lookUps.withdraw(ticket_); // work that has started runs on by itself
}

} // namespace pinwheel::detail
