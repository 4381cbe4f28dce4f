#pragma once

#include <pinwheel/core/detail/sched/wait.hpp>

#include <cstdint>
#include <string>

namespace pinwheel {
namespace detail {
class FiberOwner;
}

/// Names a fiber without owning it. A handle goes stale when the fiber ends, and then does nothing.
///
/// Any thread may copy and compare one; only the fiber's own thread may use it. No call waits.
class FiberHandle {
public:
    /// A stale handle.
    FiberHandle() = default;
    /// @cond
    explicit FiberHandle(detail::FiberControl& fiber) noexcept
        : fiber_{&fiber}, id_{fiber.id}, reactor_{detail::thisReactorSerial} {}
    /// @endcond

    /// Whether the fiber has yet to end.
    [[nodiscard]] bool alive() const noexcept { return find("FiberHandle::alive") != nullptr; }

    /// Makes the fiber's present wait, and all its later ones, throw `Cancelled`.
    void cancel() const noexcept;

    /// Names the fiber in diagnostics. Until then, diagnostics show the type of its function.
    void setName(std::string name) const;
    /// The name that diagnostics show. Empty if the handle is stale.
    [[nodiscard]] std::string name() const;

    /// Whether both name the same fiber, ended or not.
    bool operator==(const FiberHandle&) const = default;

private:
    friend detail::FiberOwner;
    friend bool resumeFiber(FiberHandle handle) noexcept;
    [[nodiscard]] detail::FiberControl* find(const char* what) const noexcept;

    detail::FiberControl* fiber_ = nullptr;
    std::uint64_t id_ = 0;
    detail::ReactorSerial reactor_ = detail::ReactorSerial::None;
};

/// The calling fiber. Never waits; fibers only.
[[nodiscard]] FiberHandle currentFiber() noexcept;

/// Lets everything else that is runnable in the fiber's scheduling group run first. Waits; fibers only.
[[gnu::always_inline]] inline void yield() {
    detail::Scheduler& scheduler = detail::requireFiber("yield");
    const detail::FiberControl& self = *scheduler.current();
    scheduler.requeue();
    if (self.cancelledScopes != 0 && detail::cancellationIsDue(scheduler)) [[unlikely]]
        throw Cancelled{};
}

/// For long computations: yields if the reactor has not had a turn for `Config::idlerInterval`, and otherwise costs
/// little more than one reading of the cycle counter. Beside other scheduling groups it yields much sooner: as soon as
/// one may have work. May wait; fibers only.
void maybeYield();

/// Guards a region whose invariants depend on no other fiber running: any call that may wait then stops the program.
/// Never waits; a local variable on a reactor's thread.
class [[nodiscard]] NoSwitchGuard : detail::NonCopyable {
public:
    NoSwitchGuard() noexcept : couldWait_{detail::requireReactor("NoSwitchGuard").mayWait()} {
        detail::thisScheduler->setMayWait(false);
    }
    ~NoSwitchGuard() { detail::thisScheduler->setMayWait(couldWait_); }

private:
    bool couldWait_;
};

/// Returns at `deadline`, never before. Waits; fibers only.
void sleepUntil(Deadline deadline);

/// Returns after `duration`, never before. Waits; fibers only.
template <typename Rep, typename Period>
void sleepFor(std::chrono::duration<Rep, Period> duration) {
    sleepUntil(duration);
}

/// Returns when `resumeFiber` is called for this fiber, even if that call was meant for an earlier wait that gave up.
/// A Suspension has no such trap. Waits; fibers only.
Result<void> suspendCurrentFiber(Deadline deadline = {});

/// Ends the fiber's `suspendCurrentFiber`. If the fiber is not suspended, or the handle is stale, does nothing and
/// gives false. Never waits; the fiber's thread only.
bool resumeFiber(FiberHandle handle) noexcept;

} // namespace pinwheel
