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

/// A stretch of a fiber's execution that can be cancelled by itself, or shielded from cancellation around it.
struct CancelScope {
    CancelScope* outer = nullptr;
    unsigned uncaughtAtEntry = 0; ///< With more exceptions than this in flight, the scope is unwinding.
    bool cancelled = false;
    bool shield = false;
    Deadline deadline = {}; ///< When it will be cancelled, if that is known.
};

/// A fiber's function and result, whose types only `spawn` knows.
class FiberBody {
public:
    virtual void run() noexcept = 0;
    /// Destroys the body, and gives the exception that nobody took, if any.
    [[nodiscard]] virtual std::exception_ptr dispose() noexcept = 0;

protected:
    ~FiberBody() = default;
};

enum class StopRole : std::uint8_t {
    Ordinary,
    Delegated, ///< A stop leaves it alone, because whoever waits for it passes cancellation on.
    CleanUp,   ///< A call that a destructor depends on, so `Config::maxFibers` must not refuse it.
};

/// What a switch to a fiber touches, all within its first cache line.
struct FiberHotPart : Runnable {
    unsigned cancelledScopes = 0; ///< Zero spares a wait the look through the scopes.
    const Label* label = nullptr;
    const char* waitingFor = nullptr;
    Context context;
};

/// The scheduler's record of one fiber. It lies at the top of the fiber's stack, and the body just below it.
struct alignas(64) FiberControl : FiberHotPart, Link {
    std::uint64_t id = 0; ///< Unique in its reactor; zero once the fiber has ended.
    FiberBody* body = nullptr;
    FiberExtras* extras = nullptr;
    Waiter* joiner = nullptr;
    Waiter* suspension = nullptr; ///< The wait that `resumeFiber` ends.
    CancelScope wholeFiber;
    CancelScope* innermostScope = &wholeFiber;
    Stack stack{};
    bool detached = false;
    bool hasGivenHandle = false;
    StopRole role = StopRole::Ordinary;

    [[nodiscard]] bool ended() const noexcept { return id == 0; }
    /// Whether it could pass for a new fiber.
    [[nodiscard]] bool isReusable() const noexcept {
        return cancelledScopes == 0 && extras == nullptr && !hasGivenHandle;
    }
    /// During a stop: whether all that it can still do is clean-up, its own or a caller's.
    [[nodiscard]] bool cleansUp() const noexcept { return wholeFiber.cancelled || role == StopRole::CleanUp; }
};

} // namespace pinwheel::detail
