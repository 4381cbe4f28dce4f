#pragma once

#include <pinwheel/core/detail/sched/fiber_owner.hpp>
#include <pinwheel/core/detail/sched/start_fiber.hpp>
#include <pinwheel/core/scheduling_group.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <concepts>
#include <utility>

namespace pinwheel {

/// Owns a running fiber and its result, so that no fiber outlives what it refers to by accident.
///
/// As with `std::jthread`, destroying a Fiber or assigning to it cancels the fiber and waits for it. An exception that
/// nobody took then goes to `Config::onUnhandledException`. Its reactor's thread only.
///
///     Fiber<int> answer = spawn([] { return 6 * 7; });
///     doSomethingElse();
///     const int value = answer.join();
template <typename T = void>
class [[nodiscard]] Fiber {
public:
    /// Owns no fiber.
    Fiber() = default;
    /// @cond
    explicit Fiber(detail::FiberOwner owner) noexcept : owner_{std::move(owner)} {}
    /// @endcond

    /// Gives the fiber's result, or throws its exception. If the fiber ended by cancellation, throws
    /// `std::system_error` with `std::errc::operation_canceled`. Waits.
    [[gnu::always_inline]] T join() {
        (void)owner_.awaitEnd({}); // with no deadline it cannot fail
        const detail::FiberOwner ended = std::move(owner_);
        return ended.outcome<T>().take();
    }

    /// As `join()`, but at the deadline the fiber runs on and can be joined again. Waits.
    [[nodiscard]] Result<T> join(Deadline deadline) {
        PINWHEEL_TRY(owner_.awaitEnd(deadline));
        const detail::FiberOwner ended = std::move(owner_);
        return ended.outcome<T>().takeResult();
    }

    /// Makes the fiber's present wait, and all its later ones, throw `Cancelled`. Never waits.
    void cancel() noexcept { handle().cancel(); }

    /// Lets the fiber run on by itself, until it ends or its reactor stops. Never waits.
    void detach() noexcept { owner_.detach(); }

    /// Whether this object owns a fiber, ended or not. Never waits.
    [[nodiscard]] bool joinable() const noexcept { return !owner_.empty(); }

    /// A handle to the fiber, which is stale if the fiber has ended or this object owns none. Never waits.
    [[nodiscard]] FiberHandle handle() const noexcept {
        detail::FiberControl* fiber = owner_.get("Fiber::handle");
        return fiber != nullptr ? FiberHandle{*fiber} : FiberHandle{};
    }

private:
    detail::FiberOwner owner_;
};

/// Queues `function` to run on a new fiber of this thread's reactor, in `currentGroup()`. Throws `std::system_error` at
/// `Config::maxFibers`, or if the kernel gives no stack. Never waits; a reactor's thread only.
template <std::invocable F>
Fiber<detail::ValueOf<F>> spawn(F&& function) {
    const FiberHandle started = detail::startFiber(std::forward<F>(function), {.joinable = true});
    return Fiber<detail::ValueOf<F>>{detail::FiberOwner{started}};
}

/// As `spawn(function)`, with a name for diagnostics.
template <std::invocable F>
Fiber<detail::ValueOf<F>> spawn(std::string name, F&& function) {
    detail::FiberName prepared{std::move(name)};
    const FiberHandle started = detail::startFiber(std::forward<F>(function), {.name = &prepared, .joinable = true});
    return Fiber<detail::ValueOf<F>>{detail::FiberOwner{started}};
}

/// As `spawn(function)`, in a SchedulingGroup.
template <detail::GroupArgument Group, std::invocable F>
Fiber<detail::ValueOf<F>> spawn(Group group, F&& function) {
    const FiberHandle started = detail::startFiber(std::forward<F>(function), {.group = idOf(group), .joinable = true});
    return Fiber<detail::ValueOf<F>>{detail::FiberOwner{started}};
}

/// As `spawn(function)`, in a SchedulingGroup and with a name for diagnostics.
template <detail::GroupArgument Group, std::invocable F>
Fiber<detail::ValueOf<F>> spawn(Group group, std::string name, F&& function) {
    detail::FiberName prepared{std::move(name)};
    const FiberHandle started =
        detail::startFiber(std::forward<F>(function), {.name = &prepared, .group = idOf(group), .joinable = true});
    return Fiber<detail::ValueOf<F>>{detail::FiberOwner{started}};
}

} // namespace pinwheel
