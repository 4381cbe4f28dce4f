#include "platform/linux/overflow_guard.hpp"

#include "platform/linux/standard_error.hpp"

#include <pinwheel/core/detail/sched/fiber_pool.hpp>

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <mutex>
#include <utility>

namespace pinwheel::detail {
namespace {

struct sigaction previousAction;

/// In the middle of a switch the current fiber is not the one on the CPU, so all fibers are searched.
const FiberControl* fiberGuardedAt(const void* address) noexcept {
    if (thisFiberPool == nullptr) return nullptr;
    for (const FiberControl& fiber : thisFiberPool->fibers()) {
        const std::span<const std::byte> guard = thisFiberPool->stacks().guardOf(fiber.stack);
        if (address >= guard.data() && address < guard.data() + guard.size()) return &fiber;
    }
    return nullptr;
}

/// A signal handler must not allocate, so a fiber without a name is shown by its mangled type.
void report(const FiberControl& fiber) noexcept {
    const std::array<char, 16> thread = thisThreadsName();
    std::array<char, 1024> line{};
    const std::string_view name = fiber.label->name != nullptr ? fiber.label->name : fiber.label->type->name();
    const auto* end =
        fmt::format_to_n(
            line.data(), line.size(),
            "pinwheel: stack overflow in fiber {:?} on thread \"{}\": its stack is {} KiB; raise Config::stackSize\n",
            name.substr(0, 200), thread.data(), thisFiberPool->stacks().stackSize() / 1024)
            .out;
    writeToStderr({std::as_const(line).data(), end});
}

void onFault(int number, siginfo_t* info, void* context) {
    const bool isFault = info->si_code > 0; // and not sent by kill
    const FiberControl* overflowed = isFault ? fiberGuardedAt(info->si_addr) : nullptr;
    if (overflowed != nullptr) report(*overflowed);

    if (overflowed != nullptr || previousAction.sa_handler == SIG_DFL || previousAction.sa_handler == SIG_IGN) {
        (void)std::signal(number, SIG_DFL); // returning then faults again, and the core dump shows the real place
        if (!isFault) (void)std::raise(number);
    } else if ((previousAction.sa_flags & SA_SIGINFO) != 0) {
        previousAction.sa_sigaction(number, info, context);
    } else {
        previousAction.sa_handler(number);
    }
}

void installHandler() noexcept {
    struct sigaction action{};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &previousAction);
}

} // namespace

OverflowGuard::OverflowGuard() {
    static std::once_flag installed;
    std::call_once(installed, installHandler);

    stack_t stack{};
    sigaltstack(nullptr, &stack);
    if ((stack.ss_flags & SS_DISABLE) == 0) return;
    // A signal's frame depends on the CPU's registers, and has outgrown the old constants.
    const std::size_t size = static_cast<std::size_t>(std::max(sysconf(_SC_MINSIGSTKSZ), 0L)) + std::size_t{64} * 1024;
    signalStack_ = std::make_unique_for_overwrite<std::byte[]>(size);
    stack = {.ss_sp = signalStack_.get(), .ss_size = size};
    sigaltstack(&stack, nullptr);
}

OverflowGuard::~OverflowGuard() {
    const stack_t none{.ss_flags = SS_DISABLE};
    if (signalStack_) sigaltstack(&none, nullptr);
}

} // namespace pinwheel::detail
