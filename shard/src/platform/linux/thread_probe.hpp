#pragma once

#include "platform/linux/thread_file.hpp"
#include "platform/shard_platform.hpp"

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

/// Probes the thread that makes it, through that thread's CPU clock, its file in /proc, and a signal.
class LinuxThreadProbe final : public ThreadProbe, NonCopyable {
public:
    /// As `ShardPlatform::enableBacktraces`.
    static void installHandler(int signal);

    LinuxThreadProbe() noexcept;
    ~LinuxThreadProbe() override;

    [[nodiscard]] Duration cpuTime() const noexcept override;
    [[nodiscard]] bool isBlocked() const noexcept override;
    void keepFileOpen() noexcept override { stat_.keepOpen(); }
    [[nodiscard]] std::vector<std::string> backtrace(int signal) override;

private:
    /// How many frames the handler has recorded; zero if it has not run within about half a second.
    [[nodiscard]] std::size_t waitForFrames() const noexcept;
    /// A signal handler cannot safely read unwinding tables, so this one follows frame pointers, within the stack.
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
