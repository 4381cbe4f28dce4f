#include "platform/linux/thread_probe.hpp"

#include <pinwheel/core/detail/host.hpp>

#include <execinfo.h>
#include <ucontext.h>
#include <unistd.h>

#include <memory>
#include <stdexcept>
#include <thread>

namespace pinwheel::detail {
namespace {

thread_local constinit LinuxThreadProbe* thisProbe [[gnu::tls_model("initial-exec")]] = nullptr;

struct Registers {
    std::uintptr_t instruction;
    std::uintptr_t stack;
    std::uintptr_t frame;
};

Registers registersOf([[maybe_unused]] const mcontext_t& machine) noexcept {
#if defined(__x86_64__)
    const auto get = [&](int number) { return static_cast<std::uintptr_t>(machine.gregs[number]); };
    return {get(REG_RIP), get(REG_RSP), get(REG_RBP)};
#elif defined(__aarch64__)
    return {machine.pc, machine.sp, machine.regs[29]};
#else
    return {};
#endif
}

/// Code without frame pointers leaves any value in that register, so this may read any word of the stack. The
/// sanitizers must not check the read.
__attribute__((no_sanitize("address", "thread"), noinline)) std::uintptr_t wordAt(std::uintptr_t address) noexcept {
    return *reinterpret_cast<const std::uintptr_t*>(address);
}

} // namespace

void LinuxThreadProbe::installHandler(int signal) {
    struct sigaction action{};
    action.sa_sigaction = onSignal;
    action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    if (sigaction(signal, &action, nullptr) != 0) {
        throw std::invalid_argument{"backtraceSignal is " + std::to_string(signal) +
                                    "; it must be a signal that can be caught"};
    }
}

LinuxThreadProbe::LinuxThreadProbe() noexcept {
    pthread_getcpuclockid(thread_, &clock_);
    if (pthread_attr_t attributes; pthread_getattr_np(thread_, &attributes) == 0) {
        void* bottom = nullptr;
        std::size_t size = 0;
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
        stack_ = {static_cast<const std::byte*>(bottom), size};
    }
    thisProbe = this;
}

LinuxThreadProbe::~LinuxThreadProbe() { thisProbe = nullptr; }

Duration LinuxThreadProbe::cpuTime() const noexcept {
    timespec time{};
    clock_gettime(clock_, &time);
    return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

bool LinuxThreadProbe::isBlocked() const noexcept {
    std::array<char, 128> buffer{};
    const std::string_view line = stat_.read(buffer); // id (name) state ...
    const std::size_t nameEnd = line.rfind(") ");
    if (nameEnd == std::string_view::npos) return false;
    const std::string_view state = line.substr(nameEnd + 2, 1);
    return state == "S" || state == "D";
}

void LinuxThreadProbe::onSignal(int, siginfo_t*, void* context) noexcept {
    LinuxThreadProbe* self = thisProbe;
    if (self == nullptr) return;
    auto [instruction, lowest, frame] = registersOf(static_cast<const ucontext_t*>(context)->uc_mcontext);

    std::span<const std::byte> stack = self->stack_;
    if (const FiberControl* fiber = currentFiberOrNull())
        stack = {static_cast<const std::byte*>(fiber->context.stackBottom), fiber->context.stackSize};
    const auto bottom = reinterpret_cast<std::uintptr_t>(stack.data());
    constexpr std::size_t word = sizeof(void*);
    // During a switch the stack pointer is in another stack, and then no frame is followed.
    const bool isInStack = lowest >= bottom && !stack.empty();
    const std::uintptr_t highest = isInStack ? bottom + stack.size() - 2 * word : 0;

    self->frames_[0].store(reinterpret_cast<void*>(instruction), std::memory_order_relaxed);
    std::size_t depth = 1;
    while (depth < self->frames_.size() && frame >= lowest && frame <= highest && frame % word == 0) {
        const std::uintptr_t returnAddress = wordAt(frame + word);
        self->frames_[depth].store(reinterpret_cast<void*>(returnAddress), std::memory_order_relaxed);
        ++depth;
        lowest = frame + word;
        frame = wordAt(frame);
    }
    self->depth_.store(depth, std::memory_order_release);
}

std::size_t LinuxThreadProbe::waitForFrames() const noexcept {
    for (int attempt = 0; attempt < 500; ++attempt) {
        const std::size_t depth = depth_.load(std::memory_order_acquire);
        if (depth != 0) return depth;
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    return 0;
}

std::vector<std::string> LinuxThreadProbe::backtrace(int signal) {
    depth_.store(0, std::memory_order_relaxed);
    pthread_kill(thread_, signal);
    const std::size_t depth = waitForFrames();

    const std::vector<void*> frames(frames_.begin(), frames_.begin() + depth);
    const std::unique_ptr<char*, decltype(&std::free)> names{backtrace_symbols(frames.data(), static_cast<int>(depth)),
                                                             std::free};
    return {names.get(), names ? names.get() + depth : nullptr};
}

} // namespace pinwheel::detail
