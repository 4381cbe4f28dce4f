#include "platform/sim/linux/death_notice.hpp"

#include "platform/linux/standard_error.hpp"
#include "platform/sim/kernel/thread.hpp"

#include <pinwheel/core/detail/sched/context.hpp>

#if defined(PINWHEEL_ASAN) || defined(PINWHEEL_TSAN)
#include <sanitizer/common_interface_defs.h>
#endif

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>

namespace pinwheel::detail::sim {
namespace {

constinit std::atomic<const std::string*> pendingNotice = nullptr;
constinit std::array<struct sigaction, NSIG> earlierActions{};

void writePendingNotice() {
    const std::string* text = pendingNotice.exchange(nullptr);
    if (text == nullptr) return;
    writeToStderr(*text);
    if (thisThread != nullptr && thisThread->process->isKilled) {
        writeToStderr(
            "pinwheel: this thread's host had been crashed or killed, so its files and sockets gave errors\n");
    }
}

/// Then does what would have been done without it.
void onFatalSignal(int number, siginfo_t* info, void* context) {
    writePendingNotice();
    const struct sigaction& earlier = earlierActions[static_cast<std::size_t>(number)];
    if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
        sigaction(number, &earlier, nullptr);
        const bool comesAgainByItself = info->si_code > 0; // a fault, and not sent by `kill` or `abort`
        if (!comesAgainByItself) (void)raise(number);
    } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
        earlier.sa_sigaction(number, info, context);
    } else {
        earlier.sa_handler(number);
    }
}

/// The first reactor installs a handler in front of these, so they can never be taken out again.
void installHandlers() noexcept {
    struct sigaction action{};
    action.sa_sigaction = onFatalSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (const int number : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
        sigaction(number, &action, &earlierActions[static_cast<std::size_t>(number)]);
    }
    (void)std::atexit(writePendingNotice); // if there is no room for it, an exit only goes without the notice
#if defined(PINWHEEL_ASAN) || defined(PINWHEEL_TSAN)
    __sanitizer_set_death_callback(writePendingNotice);
#endif
}

} // namespace

DeathNotice::DeathNotice(std::string text) : text_{std::move(text)} {
    static std::once_flag installed;
    std::call_once(installed, installHandlers);
    pendingNotice = &text_;
}

DeathNotice::~DeathNotice() { pendingNotice = nullptr; }

} // namespace pinwheel::detail::sim
