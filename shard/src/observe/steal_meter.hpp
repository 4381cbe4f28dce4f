#pragma once

#include "platform/linux/thread_file.hpp"

#include <pinwheel/core/time.hpp>

#include <atomic>

namespace pinwheel::detail {

/// How long one thread has been runnable while the kernel ran something else. The kernel keeps the figure and the
/// reader fetches it, so the thread itself pays nothing.
class StealMeter {
public:
    /// On the measured thread, before and after any `read` that should reach the kernel.
    void start() noexcept;
    void stop() noexcept;

    /// As `ThreadFile`'s.
    void keepOpen() noexcept { file_.keepOpen(); }

    /// Since `start`; never goes back. Zero on a kernel without scheduler statistics. Any thread.
    [[nodiscard]] Duration read() const noexcept;

private:
    [[nodiscard]] Duration::rep askKernel() const noexcept;

    ThreadFile file_;
    Duration::rep atStart_ = 0;
    /// Neither orders anything. Once stopped, the thread's id may be another's.
    std::atomic<bool> stopped_ = false;
    mutable std::atomic<Duration::rep> highWater_ = 0;
};

} // namespace pinwheel::detail
