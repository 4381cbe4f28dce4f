#pragma once

// The stack switch, and all that Pinwheel knows of Boost.Context and of the sanitizers' fiber interfaces. The raw
// make/jump calls avoid the forced unwinding of Boost's `fiber` class, and its exception handling, which varies by
// version.

#include <boost/context/detail/fcontext.hpp>

#include <cstddef>
#include <span>

#if defined(__SANITIZE_ADDRESS__)
#define PINWHEEL_ASAN 1
#elif defined(__SANITIZE_THREAD__)
#define PINWHEEL_TSAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PINWHEEL_ASAN 1
#elif __has_feature(thread_sanitizer)
#define PINWHEEL_TSAN 1
#endif
#endif

#ifdef PINWHEEL_ASAN
#include <sanitizer/asan_interface.h>
#endif
#ifdef PINWHEEL_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace pinwheel::detail {

using Transfer = boost::context::detail::transfer_t;

/// The C++ runtime's per-thread `__cxa_eh_globals`, as the Itanium ABI lays it out. Each context needs its own.
struct ExceptionState {
    void* caught = nullptr;
    unsigned uncaught = 0;
    unsigned padding = 0; ///< The original has it too. With a name it is copied, so a copy is one move and not two.
};

/// A suspended flow of control: a fiber, or the reactor's loop on the thread's own stack. Each store
/// shows in the time of a spawn, so what `makeContext` sets starts out unset.
struct Context {
    boost::context::detail::fcontext_t registers;
    ExceptionState exceptions;

    // For the sanitizers. Always present, so that no layout depends on compiler flags.
    const void* stackBottom;
    std::size_t stackSize;
    void* tsanFiber;
};

/// With a CET shadow stack, each fiber would need one of its own. The instruction does nothing on a CPU without CET.
[[nodiscard]] inline bool shadowStackIsOn() noexcept {
    std::size_t pointer = 0;
#ifdef __x86_64__
    asm volatile("rdsspq %0" : "+r"(pointer));
#endif
    return pointer != 0;
}

/// Makes a context that starts in `entry`, which must call `startContext` first and never return.
inline void makeContext(Context& context, std::span<std::byte> stack, void (*entry)(Transfer)) {
    context.registers = boost::context::detail::make_fcontext(stack.data() + stack.size(), stack.size(), entry);
    context.stackBottom = stack.data();
    context.stackSize = stack.size();
#ifdef PINWHEEL_TSAN
    context.tsanFiber = __tsan_create_fiber(0);
#endif
}

/// Describes the calling thread's own context. ASan tells its stack only to the first fiber: see `startContext`.
inline void adoptThread([[maybe_unused]] Context& context) noexcept {
#ifdef PINWHEEL_TSAN
    context.tsanFiber = __tsan_get_current_fiber();
#endif
}

/// Wipes what the sanitizers remember of a stack's last user.
inline void recycleStack([[maybe_unused]] std::span<std::byte> stack) noexcept {
#ifdef PINWHEEL_ASAN
    __asan_unpoison_memory_region(stack.data(), stack.size());
#endif
}

#ifdef PINWHEEL_TSAN
/// A TSan fiber cannot destroy itself, so the context that follows it does.
inline thread_local void* endedTsanFiber = nullptr;
#endif

inline void destroyEndedContext() noexcept {
#ifdef PINWHEEL_TSAN
    if (endedTsanFiber != nullptr) __tsan_destroy_fiber(endedTsanFiber);
    endedTsanFiber = nullptr;
#endif
}

/// `jump_fcontext` leaves by an indirect branch, never by a return. So a plain call to it would leave one entry too
/// many in the CPU's return predictor, and every function above it would then return mispredicted. This function makes
/// the same call with a push and a jump, which the predictor does not record. The caller has just made a real call, so
/// it keeps nothing in the red zone.
[[gnu::always_inline]] inline Transfer jump(boost::context::detail::fcontext_t to, void* data) noexcept {
#if defined(__x86_64__) && !defined(__APX_F__) && !defined(PINWHEEL_ASAN) && !defined(PINWHEEL_TSAN)
    Transfer from;
    auto* function = &boost::context::detail::jump_fcontext;
    // clang-format off
    asm volatile("lea 1f(%%rip), %%rax; push %%rax; jmp *%%rcx; 1:"
                 : "=a"(from.fctx), "=d"(from.data), "+D"(to), "+S"(data), "+c"(function)
                 :
                 : "memory", "cc", "r8", "r9", "r10", "r11",
                   "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)", "st(7)",
#if defined(__AVX512F__)
                   "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
                   "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23",
                   "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",
#endif
                   "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                   "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    // clang-format on
    return from;
#else
    return boost::context::detail::jump_fcontext(to, data);
#endif
}

/// Completes a switch by recording where the context that was left can be resumed.
inline void finishSwitch(Transfer transfer) noexcept {
    if (transfer.data != nullptr) static_cast<Context*>(transfer.data)->registers = transfer.fctx;
    destroyEndedContext();
}

/// Suspends `from`, or ends it if it is null, and resumes `to`, whose exception state the thread must have by now.
///
/// Inlined, because each frame that returns after a switch is likely to be mispredicted, and because TSan must be told
/// from the very frame that jumps.
[[gnu::always_inline]] inline void switchContext(Context* from, const Context& to) noexcept {
    const boost::context::detail::fcontext_t registers = to.registers;
#ifdef PINWHEEL_ASAN
    void* fakeStack = nullptr;
    __sanitizer_start_switch_fiber(from != nullptr ? &fakeStack : nullptr, to.stackBottom, to.stackSize);
#endif
#ifdef PINWHEEL_TSAN
    if (from == nullptr) endedTsanFiber = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to.tsanFiber, 0);
#endif
    const Transfer transfer = jump(registers, from);
#ifdef PINWHEEL_ASAN
    __sanitizer_finish_switch_fiber(fakeStack, nullptr, nullptr);
#endif
    finishSwitch(transfer);
}

/// The other half of `switchContext`, for a new context. A thread's first fiber is always entered from `thread`.
inline void startContext(Transfer transfer, [[maybe_unused]] Context& thread) noexcept {
#ifdef PINWHEEL_ASAN
    const bool first = thread.stackBottom == nullptr;
    __sanitizer_finish_switch_fiber(nullptr, first ? &thread.stackBottom : nullptr,
                                    first ? &thread.stackSize : nullptr);
#endif
    finishSwitch(transfer);
}

} // namespace pinwheel::detail
