#include <pinwheel/core/offload.hpp>

#include "loop/loop.hpp"

#include <pinwheel/core/detail/io/look_up.hpp>
#include <pinwheel/core/detail/sync/completion.hpp>

#include <utility>

namespace pinwheel::detail {

Result<void> runOnHelper(std::move_only_function<void()> work, Deadline deadline) {
    requireFiber("offload");
    throwIfCancelled();
    const ExternalWork elsewhere;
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

LookUp::LookUp(std::move_only_function<void()> work)
    : ticket_{std::to_underlying(thisLoop->lookUps().submit(std::move(work)))} {}

LookUp::~LookUp() { (void)thisLoop->lookUps().withdraw(HelperPool::Ticket{ticket_}); }

} // namespace pinwheel::detail
