#pragma once

#include "platform/linux/thread_file.hpp"

#include <pinwheel/core/detail/host.hpp>
#include <pinwheel/core/time.hpp>

#include <pthread.h>

#include <array>
#include <atomic>
#include <csignal>
#include <span>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// Lets another thread ask what the thread that made this is doing. That one must still be alive, and destroy it.
class ThreadProbe : NonCopyable {
public:
    /// Before any `backtrace`. Throws `std::invalid_argument` if the signal cannot be caught.
    static void installHandler(int signal);

    ThreadProbe() noexcept;
    ~ThreadProbe();

    [[nodiscard]] Duration cpuTime() const noexcept;
    /// Neither running nor waiting for a CPU.
    [[nodiscard]] bool isBlocked() const noexcept;
    /// Makes `isBlocked` work at the descriptor limit.
    void keepFileOpen() noexcept { stat_.keepOpen(); }
    /// Innermost first. Empty if the thread does not answer soon.
    [[nodiscard]] std::vector<std::string> backtrace(int signal);

private:
    /// Unwinding tables cannot be read safely in a handler, so it follows frame pointers, within the stack's bounds.
    static void onSignal(int, siginfo_t*, void* context) noexcept;

    pthread_t thread_ = pthread_self();
    ThreadFile stat_{"stat"};
    clockid_t clock_{};
    std::span<const std::byte> stack_;
    std::array<std::atomic<void*>, 32> frames_{};
    /// Released by the handler once `frames_` is written; acquired by `backtrace`.
    std::atomic<std::size_t> depth_ = 0;
};

} // namespace pinwheel::detail
