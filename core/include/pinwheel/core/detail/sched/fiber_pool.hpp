#pragma once

#include <pinwheel/core/config.hpp>
#include <pinwheel/core/detail/sched/scheduler.hpp>
#include <pinwheel/core/detail/sched/stack_pool.hpp>

namespace pinwheel::detail {

class StopPolicy;

/// Owns one reactor's fibers, from the taking of a stack to its return. Its reactor's thread only.
///
///     reserve -> launch -> (the fiber runs and ends) -> dispose
///             -> release, if the body cannot be made
class FiberPool : NonCopyable {
public:
    FiberPool(const Config& config, Scheduler& scheduler, StopPolicy& stopPolicy, Timers& timers);
    ~FiberPool();

    /// Takes a stack for a new fiber. Throws at `Config::maxFibers`, or if the kernel gives no stack. For a CleanUp
    /// fiber there is no limit, and the stop policy may first begin the reactor's stop.
    [[nodiscard]] FiberControl& reserve(StopRole role, GroupId group);
    /// Gives the stack back.
    void release(FiberControl& fiber) noexcept;
    /// Makes the fiber live, with its frames below `top`. The caller must then queue it or run it.
    void launch(FiberControl& fiber, FiberBody& body, std::byte* top, const Label& label, ActivityId activity) noexcept;
    /// Frees a fiber that has ended, and reports the exception that nobody took from it.
    void dispose(FiberControl& fiber) noexcept;

    /// The live fibers, oldest first.
    [[nodiscard]] List<FiberControl>& fibers() noexcept { return fibers_; }
    [[nodiscard]] StackPool& stacks() noexcept { return stacks_; }

private:
    /// `reserve`, for when any of its steps may fail.
    [[nodiscard, gnu::noinline]] FiberControl& reserveSlowly(StopRole role, GroupId group);
    [[nodiscard]] FiberControl& makeRecord(Stack stack, StopRole role, GroupId group) noexcept;
    [[gnu::noinline]] void deleteExtras(FiberControl& fiber) noexcept;

    /// A compiler takes a function that never returns for one that is seldom run, so this one is declared hot.
    [[noreturn, gnu::hot]] static void fiberMain(Transfer transfer) noexcept;

    List<FiberControl>
        fibers_; ///< First, because the gdb helper finds it there without this class's debug information.
    Scheduler& scheduler_;
    StopPolicy& stopPolicy_;
    LiveStats& liveStats_;
    const std::size_t maxFibers_;
    std::uint64_t lastId_ = 0;
    StackPool stacks_;
};

/// Null on a thread that has no reactor.
extern thread_local constinit FiberPool* thisFiberPool [[gnu::tls_model("initial-exec")]];

} // namespace pinwheel::detail
