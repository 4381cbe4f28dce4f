#pragma once

// The seam for starting work. Every fiber, of users and of the library, begins in `startFiber`, so whatever a new fiber
// inherits from its creator is passed on here and nowhere else.

#include <pinwheel/core/detail/sched/fiber_body.hpp>
#include <pinwheel/core/detail/sched/fiber_pool.hpp>
#include <pinwheel/core/detail/sched/stop_policy.hpp>
#include <pinwheel/core/this_fiber.hpp>

#include <memory>
#include <new>
#include <optional>
#include <string>

namespace pinwheel::detail {

/// A name for a fiber that is yet to be started. A fiber cannot be taken back without waiting for it, so all the memory
/// that its name needs is taken beforehand.
class FiberName : NonCopyable {
public:
    explicit FiberName(std::string name);
    ~FiberName();

    [[nodiscard]] const Label& label() const noexcept;
    /// Once, to a fiber that has that label, and has not run.
    void giveTo(FiberControl& fiber) noexcept;

private:
    std::unique_ptr<FiberExtras> extras_;
};

enum class FiberStart : std::uint8_t {
    Queued, ///< At the back of the run queue.
    AtOnce, ///< Ahead of the queue: `startFiber` returns when the fiber first waits or ends. From the loop only.
};

struct FiberOptions {
    const Label* label = nullptr;      ///< What diagnostics show. If null, the type of the function.
    FiberName* name = nullptr;         ///< Replaces the label.
    std::optional<GroupId> group = {}; ///< If empty, that of the running code.
    /// If empty, it is inherited, or else the label's. A service that starts lazily must not keep a request's.
    std::optional<ActivityId> activity = {};
    StopRole stopRole = StopRole::Ordinary;
    FiberStart start = FiberStart::Queued;
    bool joinable = false; ///< A Fiber object will own the fiber. Otherwise the fiber is freed as it ends.
};

/// Starts `function` on a new fiber of this thread's reactor. Throws `std::system_error` at `Config::maxFibers`, or if
/// the kernel gives no stack. Never waits.
///
/// Callers give constant options, so inlining leaves only the steps that those ask for.
template <std::invocable F>
[[gnu::always_inline]] inline FiberHandle startFiber(F&& function, const FiberOptions& options = {}) {
    using Function = std::decay_t<F>;
    Scheduler& scheduler = requireReactor("spawn");
    FiberPool& pool = *thisFiberPool;

    FiberControl& fiber = pool.reserve(options.stopRole, options.group.value_or(thisGroup));
    auto* top = reinterpret_cast<std::byte*>(&fiber);
    FiberBody* body = nullptr;
    try {
        if constexpr (Body<Function>::fitsOnStack()) {
            top -= sizeof(Body<Function>);
            body = new (top) Body<Function>{std::in_place, std::forward<F>(function)};
        } else {
            body = new Body<Function>{std::in_place, std::forward<F>(function)};
        }
    } catch (...) {
        pool.release(fiber);
        throw;
    }
    const Label* label = options.label != nullptr ? options.label : &labelOf<WorkKind::Fiber, Function>;
    if (options.name != nullptr) label = &options.name->label();
    pool.launch(fiber, *body, top, *label, options.activity ? *options.activity : scheduler.activityOfNew(*label));
    if (options.name != nullptr) options.name->giveTo(fiber);
    if (!options.joinable) fiber.detached = true;

    const FiberHandle handle{fiber};
    if (options.start == FiberStart::AtOnce) {
        scheduler.runNow(fiber);
    } else {
        scheduler.enqueue(fiber);
    }
    return handle;
}

/// Destroys the current fiber's FiberLocals, which may wait. Once others hear of a fiber's end, they may free what its
/// locals refer to. So a fiber that itself tells others of its end must call this first.
void destroyFiberLocals() noexcept;

} // namespace pinwheel::detail
