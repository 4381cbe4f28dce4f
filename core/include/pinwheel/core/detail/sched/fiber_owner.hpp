#pragma once

#include <pinwheel/core/detail/sched/fiber_body.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <utility>

namespace pinwheel::detail {

/// The part of `Fiber<T>` that does not depend on `T`.
class FiberOwner {
public:
    FiberOwner() = default;
    /// Takes a fiber that was started as joinable.
    explicit FiberOwner(FiberHandle started) noexcept : fiber_{started.fiber_} { threadChecker_.check("spawn"); }
    FiberOwner(FiberOwner&& other) noexcept
        : fiber_{std::exchange(other.fiber_, nullptr)}, threadChecker_{other.threadChecker_} {}
    FiberOwner& operator=(FiberOwner&& other) noexcept;
    ~FiberOwner() {
        if (fiber_ != nullptr) finish();
    }

    [[nodiscard]] bool empty() const noexcept { return fiber_ == nullptr; }
    /// The fiber, for a call named `what`. Null if the owner is empty.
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

    /// How the fiber ended. Its function must give a `T`.
    template <typename T>
    [[nodiscard]] Outcome<T>& outcome() const noexcept {
        return static_cast<BodyWithOutcome<T>*>(get("Fiber::join")->body)->outcome;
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

} // namespace pinwheel::detail
