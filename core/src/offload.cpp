#include <pinwheel/core/offload.hpp>

#include "loop.hpp"

#include <pinwheel/core/detail/completion.hpp>

namespace pinwheel::detail {

Result<void> runOnHelper(std::move_only_function<void()> work, Deadline deadline) {
    requireFiber("offload");
    if (isCancelled()) throw Cancelled{};
    HelperPool& pool = thisLoop->helpers();
    Completion ended{"offload"};
    const HelperPool::Ticket ticket = pool.submit([&] {
        work();
        ended.signal();
    });
    try {
        if (!ended.waitWhileWilling(deadline) && pool.withdraw(ticket)) return failure(std::errc::timed_out);
    } catch (const Cancelled&) {
        if (pool.withdraw(ticket)) throw;
    }
    ended.wait();
    return {};
}

void startOnHelper(std::move_only_function<void()> work) { loopFor("offload").helpers().submit(std::move(work)); }

} // namespace pinwheel::detail
