#pragma once

#include <pinwheel/core/fiber.hpp>

#include <exception>
#include <list>
#include <optional>

namespace pinwheel {

/// A set of fibers that succeed or fail together. The first failure, an exception or an error `Result`, cancels the
/// others and comes out of `join`.
///
/// Unless a call says otherwise it never waits. One reactor's thread only.
///
///     Scope scope;
///     for (Replica& replica : replicas) scope.spawn([&] { return replica.write(record); });
///     PINWHEEL_TRY(scope.join(1s));
class Scope : detail::NonCopyable {
public:
    /// Each child belongs to the scheduling group of the code that adds it.
    Scope() = default;
    /// The children belong to a SchedulingGroup.
    template <detail::GroupArgument Group>
    explicit Scope(Group group) noexcept : group_{group} {}
    /// Cancels the children that are left, and waits for them. A failure that `join` has not given is reported.
    ~Scope();

    /// Adds a child, as `pinwheel::spawn` does. Children may add others. After a failure, a new child starts out
    /// cancelled.
    template <std::invocable F>
    void spawn(F function) {
        spawn(group_.value_or(currentGroup()), std::move(function));
    }

    /// As `spawn(function)`, in a SchedulingGroup of the child's own.
    template <detail::GroupArgument Group, std::invocable F>
    void spawn(Group group, F function) {
        threadChecker_.check("Scope::spawn");
        std::list<FiberHandle> entry(1); // made first, so that nothing can fail once the child has started
        const auto place = entry.begin();
        auto child = [this, place, function = std::optional{std::move(function)}]() mutable {
            detail::Outcome<std::error_code> outcome;
            outcome.capture([&] { return errorFrom(*function); });
            function.reset(); // the captures must be gone before `join` can return
            detail::destroyFiberLocals();
            childEnded(place, outcome);
        };
        *place = detail::startFiber(std::move(child),
                                    {.label = &detail::labelOf<detail::WorkKind::Fiber, F>, .group = idOf(group)});
        children_.splice(children_.end(), entry);
        if (cancelled_) place->cancel();
    }

    /// Returns when all children have ended, and gives or throws the first failure. The scope can then be used again.
    /// At the deadline the children run on. Waits.
    [[nodiscard]] Result<void> join(Deadline deadline = {});

    /// Cancels the children, which is no failure.
    void cancel() noexcept;

private:
    template <typename F>
    [[nodiscard]] static std::error_code errorFrom(F& function) {
        if constexpr (detail::isResult<detail::ValueOf<F>>) {
            const auto result = function();
            if (!result) return result.error();
        } else {
            (void)function(); // a scope keeps no child's value
        }
        return {};
    }

    void childEnded(std::list<FiberHandle>::iterator place, const detail::Outcome<std::error_code>& outcome) noexcept;

    std::list<FiberHandle> children_;
    detail::WaitQueue joiners_;
    std::exception_ptr exception_;
    std::error_code error_;
    std::optional<SchedulingGroup> group_;
    bool cancelled_ = false;
    detail::ThreadChecker threadChecker_;
};

} // namespace pinwheel
