#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/fiber.hpp>
#include <pinwheel/core/idler.hpp>
#include <pinwheel/core/reactor_handle.hpp>
#include <pinwheel/core/scheduling_group.hpp>
#include <pinwheel/core/scheduling_group_stats.hpp>
#include <pinwheel/core/stats.hpp>

#include <concepts>
#include <memory>

namespace pinwheel {
namespace detail {
struct ReactorState;
}

/// Runs many fibers, tasks and timers on one thread, sleeps when they have nothing to do, and accounts for the time.
///
/// A reactor belongs to the thread that makes it, and a thread can have only one. Unless a call says otherwise,
/// the call never waits, and only that thread may make it.
///
///     Reactor reactor;
///     const int answer = reactor.run([] {
///         sleepFor(10ms);
///         return 42;
///     });
class Reactor {
public:
    /// Throws if a setting is out of range, or if the thread has a reactor already.
    explicit Reactor(Config config = {});
    Reactor(const Reactor&) = delete;
    Reactor& operator=(const Reactor&) = delete;
    /// Unwinds what has never run, and blocks until the helper threads have finished what they began. During
    /// a `std::exit` from a fiber or a helper thread, it does nothing.
    ~Reactor();

    /// Runs `function` as the first fiber. When it ends, cancels and joins the others, then gives its result or throws
    /// its exception. Holds the thread until then. A reactor that has returned can run again.
    template <std::invocable F>
    detail::ValueOf<F> run(F&& function) {
        requireNotRunning();
        detail::Outcome<detail::ValueOf<F>> outcome;
        detail::startFiber([&] {
            outcome.capture(function);
            shutdown();
        });
        run();
        return outcome.take();
    }

    /// Holds the thread, running whatever there is, until `shutdown()`.
    void run();

    /// Begins to stop: fibers are cancelled, and `run` returns once they have unwound.
    void shutdown() noexcept;

    /// Adds an idle callback. A callback that throws is reported and removed.
    ///
    /// 1. A lone callback is given the time to the nearest timer, or `Duration::max()`, and may block that long.
    /// 2. With more than one (the epoll idler counts), each is given zero, and the reactor busy-waits.
    /// 3. True counts the call as idle: spin if the timeout was zero, else sleep. False counts it as work.
    /// 4. With no idler at all, the thread sleeps until the nearest timer.
    /// 5. While there is other work, each is still called with zero about every `Config::idlerInterval`, as work.
    template <typename F>
        requires std::is_invocable_r_v<bool, F&, Duration>
    IdlerId registerIdleCallback(F callback) {
        return addCallback(std::move(callback), detail::labelOf<detail::WorkKind::Idler, F>);
    }

    /// Adds an idler that shares the epoll idler's sleep. The idler must stay alive, and its descriptor open, until it
    /// is unregistered or the reactor is destroyed. An idler that throws is reported and removed. Throws
    /// `std::system_error` if there is no epoll idler, or epoll refuses the descriptor.
    IdlerId registerIdler(WaitableIdler& idler);

    /// Removes an idler of either kind, even from inside itself. An unknown id does nothing.
    void unregisterIdler(IdlerId id) noexcept;

    /// For reaching this reactor from other threads. Throws `std::system_error` if there is no epoll idler. Any thread.
    [[nodiscard]] ReactorHandle handle() const;

    /// The figures as of now, even in the middle of a long sleep or computation. Any thread; it neither wakes the
    /// reactor nor waits for it.
    [[nodiscard]] ReactorStats reactorStats() const;

    /// As `reactorStats`, for what one scheduling group has had of this reactor.
    [[nodiscard]] SchedulingGroupStats groupStats(SchedulingGroup group) const;

    /// As `reactorStats`, for each activity that has had any of the busy time, the busiest first.
    [[nodiscard]] std::vector<ReactorStats::Activity> activityStats() const;

    /// The settings that the reactor was made with. Any thread.
    [[nodiscard]] const Config& config() const noexcept;

private:
    IdlerId addCallback(IdleCallback callback, const detail::Label& label);
    void requireNotRunning() const noexcept;
    [[nodiscard]] detail::ReactorState& stateFor(const char* what) const noexcept;

    /// Owned. A `unique_ptr` would be cleared during an exit, in which the reactor's thread may still read the pointer.
    detail::ReactorState* const state_;
};

/// The calling thread's reactor. Never waits; a reactor's thread only.
[[nodiscard]] Reactor& theReactor() noexcept;

/// `theReactor().shutdown()`. On a shard, that stops the whole runtime. Never waits; a reactor's thread only.
void shutdown() noexcept;

} // namespace pinwheel
