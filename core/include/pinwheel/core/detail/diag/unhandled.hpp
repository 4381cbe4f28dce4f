#pragma once

// What becomes of an exception that nobody can catch. A reactor's thread only.

#include <pinwheel/core/detail/sched/scheduler.hpp>

#include <concepts>
#include <exception>

namespace pinwheel::detail {

/// Hands the exception to `Config::onUnhandledException`, or logs it. `origin` is what the exception ended.
void reportUnhandled(const std::exception_ptr& error, const Label& origin) noexcept;

/// Runs users' code on the loop, shown to diagnostics as `label`. If the code throws, reports that and gives false.
template <std::invocable F>
bool runGuarded(const Label& label, F&& function) noexcept {
    LiveStats& liveStats = thisScheduler->liveStats();
    liveStats.guardedRuns.add();
    liveStats.setRunning(&label);
    bool returned = true;
    try {
        std::forward<F>(function)();
    } catch (...) {
        returned = false;
        reportUnhandled(std::current_exception(), label);
    }
    liveStats.setRunning(nullptr);
    return returned;
}

} // namespace pinwheel::detail
