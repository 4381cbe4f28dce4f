#pragma once

#include <pinwheel/core/detail/diag/label.hpp>
#include <pinwheel/core/detail/list.hpp>
#include <pinwheel/core/detail/sched/context.hpp>
#include <pinwheel/core/detail/sched/run_queue.hpp>
#include <pinwheel/core/detail/sched/stack_pool.hpp>
#include <pinwheel/core/time.hpp>

#include <cstdint>
#include <exception>

namespace pinwheel::detail {

class Waiter;
struct FiberExtras;
enum class StopRole : std::uint8_t;

/// A stretch of a fiber's execution that can be cancelled by itself, or shielded from the cancellation around it.
struct CancelScope {
    CancelScope* outer = nullptr;
    unsigned uncaughtAtEntry = 0; ///< With more exceptions than this in flight, the scope is unwinding.
    bool cancelled = false;
    bool shield = false;
    Deadline deadline = {}; ///< When the scope will be cancelled, if that is known.
};

/// A fiber's function and result, whose types only `startFiber` knows.
class FiberBody {
public:
    virtual void run() noexcept = 0;
    /// Destroys the body, and gives the exception that nobody took, if any.
    [[nodiscard]] virtual std::exception_ptr dispose() noexcept = 0;

protected:
    ~FiberBody() = default;
};

/// The fields that a switch to a fiber touches, and flags that fill a gap between them. They all lie in the first cache
/// line of its record.
struct FiberHotPart : Runnable {
    unsigned cancelledScopes = 0;    ///< While it is zero, a wait need not look through the scopes.
    bool detached = false;           ///< No Fiber object owns it, so it is freed as it ends.
    bool hasGivenHandle = false;     ///< It has called `currentFiber()`.
    bool leavesSurplusStack = false; ///< Its stack is not to be cached for long.
    StopRole stopRole{};
    const Label* label;
    const char* waitingFor = nullptr;
    Context context;
};

/// The record of one fiber. It lies at the top of the fiber's stack, with the body just below it. The label and
/// the body are unset until `FiberPool::launch`.
struct alignas(64) FiberControl : FiberHotPart, Link {
    std::uint64_t id = 0; ///< Unique in its reactor; zero once the fiber has ended.
    FiberBody* body;
    FiberExtras* extras = nullptr; ///< Owned. Null until the fiber has a name or a FiberLocal.
    Waiter* joiner = nullptr;
    Waiter* suspension = nullptr; ///< The wait that `resumeFiber` ends.
    CancelScope wholeFiber;
    CancelScope* innermostScope = &wholeFiber;
    Stack stack{};

    [[nodiscard]] bool ended() const noexcept { return id == 0; }

    /// Whether the fiber can go on to other work, which could not tell it from a new fiber.
    [[nodiscard]] bool isReusable() const noexcept {
        return cancelledScopes == 0 && extras == nullptr && !hasGivenHandle;
    }
};
static_assert(sizeof(FiberControl) == 3 * 64, "a fourth cache line makes a spawn slower");

} // namespace pinwheel::detail
