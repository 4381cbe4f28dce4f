#pragma once

#include <pinwheel/core/detail/sched/fiber_body.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <concepts>
#include <utility>

namespace pinwheel {
namespace detail {

/// The part of `Fiber<T>` that does not depend on `T`.
class FiberOwner {
public:
    FiberOwner() = default;
    explicit FiberOwner(FiberControl& fiber) noexcept : fiber_{&fiber} { threadChecker_.check("spawn"); }
    FiberOwner(FiberOwner&& other) noexcept
        : fiber_{std::exchange(other.fiber_, nullptr)}, threadChecker_{other.threadChecker_} {}
    FiberOwner& operator=(FiberOwner&& other) noexcept;
    ~FiberOwner() {
        if (fiber_ != nullptr) finish();
    }

    [[nodiscard]] bool empty() const noexcept { return fiber_ == nullptr; }
    /// Null if it owns none.
    [[nodiscard]] FiberControl* get(const char* what) const noexcept {
        if (fiber_ != nullptr) threadChecker_.check(what);
        return fiber_;
    }
    void detach() noexcept;

    [[nodiscard, gnu::always_inline]] Result<void> awaitEnd(Deadline deadline) {
        const Scheduler& scheduler = requireFiber("Fiber::join");
        FiberControl* fiber = get("Fiber::join");
        if (fiber == nullptr || fiber->joiner != nullptr || fiber == scheduler.current()) refuseJoin();
        if (fiber->ended()) return {};
        Joiner joiner{*fiber};
        return wait(joiner, deadline, "join");
    }

private:
    struct Joiner : Waiter {
        explicit Joiner(FiberControl& joined) noexcept : fiber{joined} { fiber.joiner = this; }
        ~Joiner() { fiber.joiner = nullptr; }
        FiberControl& fiber;
    };

    [[noreturn]] void refuseJoin() const noexcept;
    /// Cancels the fiber, waits for its end and frees it.
    void finish() noexcept;

    FiberControl* fiber_ = nullptr;
    ThreadChecker threadChecker_;
};

/// The outcome of a fiber that has ended and whose function gives a `T`.
template <typename T>
[[nodiscard]] Outcome<T>& outcomeOf(const FiberOwner& owner) noexcept {
    return static_cast<BodyWithOutcome<T>*>(owner.get("Fiber::join")->body)->outcome;
}

} // namespace detail

/// Owns a running fiber and its result, so that no fiber outlives what it refers to by accident.
///
/// Like `std::jthread`, destroying or assigning to it cancels the fiber and waits for it; an exception that nobody
/// took then goes to `Config::onUnhandledException`. Its reactor's thread only.
template <typename T = void>
class [[nodiscard]] Fiber {
public:
    /// Owns no fiber.
    Fiber() = default;
    explicit Fiber(detail::FiberControl& fiber) noexcept : owner_{fiber} {}

    /// Gives the fiber's result, or throws its exception; `std::errc::operation_canceled` if it ended by cancellation.
    /// Waits.
    [[gnu::always_inline]] T join() {
        (void)owner_.awaitEnd({});
        const detail::FiberOwner ended = std::move(owner_);
        return detail::outcomeOf<T>(ended).take();
    }

    /// As `join()`, but at the deadline the fiber runs on and can be joined again. Waits.
    [[nodiscard]] Result<T> join(Deadline deadline) {
        if (const Result<void> waited = owner_.awaitEnd(deadline); !waited) return failure(waited.error());
        const detail::FiberOwner ended = std::move(owner_);
        return detail::outcomeOf<T>(ended).takeResult();
    }

    /// Makes the fiber's present wait, and all its later ones, throw `Cancelled`. Never waits.
    void cancel() noexcept { handle().cancel(); }

    /// Lets the fiber run on by itself, until it ends or its reactor stops. Never waits.
    void detach() noexcept { owner_.detach(); }

    /// Whether this owns a fiber, ended or not. Never waits.
    [[nodiscard]] bool joinable() const noexcept { return !owner_.empty(); }

    /// Stale if the fiber has ended, or this owns none. Never waits.
    [[nodiscard]] FiberHandle handle() const noexcept {
        detail::FiberControl* fiber = owner_.get("Fiber::handle");
        return fiber != nullptr ? FiberHandle{*fiber} : FiberHandle{};
    }

private:
    detail::FiberOwner owner_;
};

namespace detail {

/// A name, with all the memory that it needs, for a fiber that is yet to be made.
class FiberName : NonCopyable {
public:
    explicit FiberName(std::string name);
    ~FiberName();

    /// Once, to a fiber that has not run.
    void giveTo(FiberControl& fiber) noexcept;

private:
    std::unique_ptr<FiberExtras> extras_;
};

template <std::invocable F>
Fiber<ValueOf<F>> spawnAs(const Label& label, F&& function) {
    Scheduler& scheduler = schedulerFor("spawn");
    FiberControl& fiber = createFiber(scheduler, std::forward<F>(function), label);
    scheduler.wake(fiber);
    return Fiber<ValueOf<F>>{fiber};
}

} // namespace detail

/// Queues `function` to run on a new fiber of this thread's reactor. Throws `std::system_error` at
/// `Config::maxFibers`, or if the kernel gives no stack. Never waits; a reactor's thread only.
template <std::invocable F>
Fiber<detail::ValueOf<F>> spawn(F&& function) {
    return detail::spawnAs(detail::labelOf<detail::WorkKind::Fiber, std::decay_t<F>>, std::forward<F>(function));
}

/// As above, with a name for diagnostics.
template <std::invocable F>
Fiber<detail::ValueOf<F>> spawn(std::string name, F&& function) {
    detail::Scheduler& scheduler = detail::schedulerFor("spawn");
    detail::FiberName prepared{std::move(name)}; // first, since a fiber cannot be taken back without waiting for it
    detail::FiberControl& fiber = detail::createFiber(scheduler, std::forward<F>(function));
    prepared.giveTo(fiber);
    scheduler.wake(fiber);
    return Fiber<detail::ValueOf<F>>{fiber};
}

} // namespace pinwheel
