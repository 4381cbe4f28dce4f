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
    explicit OffloadOperation(HelperPool::Work& work) {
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
    HelperPool& pool_ = thisReactor->helpers;
    Completion ended_{"offload"};
    HelperTicket ticket_{};
};

} // namespace

Result<void> runOnHelper(std::move_only_function<void()> work, Deadline deadline) {
    requireFiber("offload");
    throwIfCancelled();
    OffloadOperation operation{work};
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
