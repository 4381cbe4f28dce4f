#include <pinwheel/core/wait_any.hpp>

#include <pinwheel/core/detail/time/timers.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <algorithm>
#include <optional>

namespace pinwheel {
namespace {

/// Asks the sources in order, and leaves those that would block in `waitSet`.
std::optional<std::size_t> firstReadable(std::initializer_list<AnyReadable> sources, detail::WaitSet& waitSet) {
    const NoSwitchGuard guard;
    const detail::WaitSet::Round round{waitSet};
    const AnyReadable* found = std::ranges::find_if(sources, &AnyReadable::isReadable);
    if (found == sources.end()) return std::nullopt;
    return static_cast<std::size_t>(found - sources.begin());
}

} // namespace

Result<std::size_t> waitAny(std::initializer_list<AnyReadable> sources, Deadline deadline) {
    detail::maybeYieldBefore("waitAny", detail::Cost::Memory);
    detail::WaitSet waitSet{detail::thisScheduler->current()};
    bool timedOut = false;
    for (;;) {
        const std::optional<std::size_t> index = firstReadable(sources, waitSet);
        if (index) return *index;
        if (timedOut) return failure(std::errc::timed_out);

        // A source that kept waking the fiber in vain would end every wait in time, and so would hide the deadline.
        const bool isLastWait = detail::hasPassed(deadline);
        const Result<void> woken = detail::wait(waitSet.waiter(), deadline, "waitAny");
        if (!woken && woken.error() == Error::Closed) return failure(Error::Closed); // a source is gone, so ask none
        timedOut = !woken || isLastWait;
    }
}

} // namespace pinwheel
