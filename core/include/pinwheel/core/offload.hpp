#pragma once

#include <pinwheel/core/detail/sched/outcome.hpp>
#include <pinwheel/core/time.hpp>

#include <concepts>
#include <functional>

namespace pinwheel {
namespace detail {

/// Returns when `work` has run, or has been withdrawn unstarted at the deadline or on cancellation.
[[nodiscard]] Result<void> runOnHelper(std::move_only_function<void()> work, Deadline deadline);

} // namespace detail

/// Runs a blocking function on one of this reactor's helper threads, and gives its result or throws its exception.
///
/// At most `Config::offloadThreads` helpers are started, on demand, and they run on `Config::helperCpus`. The deadline
/// and cancellation withdraw a function that has not started. A function that has started is waited for, so capturing
/// by reference is safe. Waits; fibers only.
///
/// Scheduling groups divide the helpers by their shares. Once any group but "main" has used them, each leaves one to
/// the others; if "main" has them all then, one more is started.
///
///     const Digest digest = PINWHEEL_TRY(offload([&] { return hashPassword(text); }, 1s));
template <std::invocable F>
[[nodiscard]] Result<detail::ValueOf<F>> offload(F&& function, Deadline deadline) {
    detail::Outcome<detail::ValueOf<F>> outcome;
    PINWHEEL_TRY(detail::runOnHelper([&] { outcome.capture(function); }, deadline));
    return outcome.takeResult();
}

/// As above, with no deadline. Waits; fibers only.
template <std::invocable F>
detail::ValueOf<F> offload(F&& function) {
    detail::Outcome<detail::ValueOf<F>> outcome;
    (void)detail::runOnHelper([&] { outcome.capture(function); }, {}); // with no deadline it cannot fail
    return outcome.take();
}

} // namespace pinwheel
