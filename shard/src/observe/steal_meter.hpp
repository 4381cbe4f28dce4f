#pragma once

#include "platform/shard_platform.hpp"

#include <pinwheel/core/time.hpp>

#include <atomic>
#include <memory>

namespace pinwheel::detail {

/// A StealClock can fail to read, and means nothing after its thread has ended. A meter turns one into a figure that
/// never goes back, and that stands still after `stop`. Readers fetch the figure, so the measured thread pays nothing.
class StealMeter {
public:
    // On the measured thread. `start` comes before any `read`.
    void start();
    void stop() noexcept;

    /// As `StealClock::keepFileOpen`. Does nothing if the meter has not started.
    void keepFileOpen() noexcept {
        if (clock_) clock_->keepFileOpen();
    }

    /// The steal time since `start`. Zero on a kernel without scheduler statistics. Any thread.
    [[nodiscard]] Duration read() const noexcept;

private:
    /// Raises `highest_` to the clock's present reading, and gives the result.
    Duration update() const noexcept;

    std::unique_ptr<StealClock> clock_;
    Duration atStart_{};
    // These two order nothing.
    std::atomic<bool> isStopped_ = false; ///< After a stop, the thread's id may pass to another thread.
    mutable std::atomic<Duration::rep> highest_ = 0;
};

} // namespace pinwheel::detail
