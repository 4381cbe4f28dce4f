#include <pinwheel/core/wait_any.hpp>

#include <pinwheel/core/this_fiber.hpp>

#include <algorithm>

namespace pinwheel {

Result<std::size_t> waitAny(std::initializer_list<AnyReadable> sources, Deadline deadline) {
    detail::maybeYieldBefore("waitAny", detail::Cost::Memory);
    detail::WaitSet watch{detail::thisScheduler->current()};
    const auto firstReadable = [&] {
        const NoSwitchGuard guard;
        const detail::WaitSet::Round round{watch};
        return static_cast<std::size_t>(std::ranges::find_if(sources, &AnyReadable::isReadable) - sources.begin());
    };
    Result<void> woken;
    for (;;) {
        if (const std::size_t index = firstReadable(); index != sources.size()) return index;
        if (!woken) return failure(woken.error());
        // A source that keeps waking it in vain would end every wait in time, and so hide the deadline.
        const bool isLastWait = !deadline.isNever() && now() >= deadline.when();
        woken = detail::wait(watch.waiter(), deadline, "waitAny");
        if (!woken && woken.error() == Error::Closed) return failure(Error::Closed); // a source is gone: ask none
        if (isLastWait) woken = failure(std::errc::timed_out);
    }
}

} // namespace pinwheel
