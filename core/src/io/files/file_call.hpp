#pragma once

// What every call on a file or a path has in common.

#include "loop/reactor_state.hpp"

#include <pinwheel/core/offload.hpp>

#include <algorithm>
#include <concepts>
#include <string>

namespace pinwheel::detail {

/// The first step of each call. It stops the program outside a fiber, and throws `Cancelled` if that is due.
[[nodiscard]] inline Result<void> beginFileCall(const char* what) {
    requireFiber(what);
    throwIfCancelled();
    return thisReactor->files.start();
}

/// The kernel would take a NUL for the end of the path, and work on another file.
[[nodiscard]] inline Result<void> checkPath(const std::string& path) noexcept {
    if (path.contains('\0')) return failure(Error::NulInPath);
    return {};
}

/// The kernel would ignore the other bits.
[[nodiscard]] inline Result<void> checkPermissions(unsigned permissions) noexcept {
    constexpr unsigned allPermissions = 07777;
    if (permissions > allPermissions) return failure(std::errc::invalid_argument);
    return {};
}

/// A real process never sees the errors that its own death causes, and its code may take any error for fatal. So where
/// a simulated one can be unwound instead, this throws `Cancelled`.
template <typename T>
[[nodiscard]] Result<T> unlessKilled(Result<T> result) {
    if (!result && platform().processIsKilled()) throwIfCancelled();
    return result;
}

/// Adds the time for which it lives to `ReactorStats::fileLatency`.
class TimedFileWait : NonCopyable {
public:
    TimedFileWait() = default;
    ~TimedFileWait() {
        const Cycles length = std::max(steps_.read(), start_) - start_; // an unpinned thread's counter can go back
        thisReactor->liveStats->fileLatency.add(steps_.toDuration(length));
    }

private:
    const StepTimer& steps_ = thisReactor->steps;
    const Cycles start_ = steps_.read();
};

/// Counts one operation in `ReactorStats::fileOperationsInFlight`, while it lives.
class CountedInFlight : NonCopyable {
public:
    CountedInFlight() noexcept { gauge_.add(); }
    ~CountedInFlight() { gauge_.subtract(); }

private:
    RelaxedCounter& gauge_ = thisReactor->liveStats->counters.of<&ReactorStats::fileOperationsInFlight>();
};

/// Runs `function`, which gives a Result, on one of the reactor's helpers for files. It follows `offload`'s rule for
/// deadlines. Waits; after `beginFileCall`.
template <std::invocable F>
[[nodiscard]] ValueOf<F> runOnFileHelper(F function, Deadline deadline) {
    const TimedFileWait timed;
    const CountedInFlight counted;
    Outcome<ValueOf<F>> outcome;
    const auto work = [&] { outcome.capture(function); };
    PINWHEEL_TRY(runInPool(thisReactor->files.helpers(), work, deadline, "a file"));
    return unlessKilled(outcome.take());
}

/// As `runOnFileHelper`, for a function that is one whole operation in the stats.
template <std::invocable F>
[[nodiscard]] ValueOf<F> runFileOperation(F function, Deadline deadline) {
    countInReactor<&ReactorStats::numFileOperations>();
    return runOnFileHelper(function, deadline);
}

} // namespace pinwheel::detail
