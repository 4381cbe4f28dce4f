#pragma once

// What a simulation needs of the real machine's threads.

#include <pinwheel/core/detail/non_copyable.hpp>
#include <pinwheel/core/time.hpp>

#include <semaphore.h>

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace pinwheel::detail::sim {

/// A POSIX semaphore, which starts at zero. `std::binary_semaphore` spins, while the thread that it waits for needs the
/// same CPU.
class RealSemaphore : NonCopyable {
public:
    RealSemaphore() noexcept;
    ~RealSemaphore();

    void release() noexcept;
    void acquire() noexcept;
    [[nodiscard]] bool tryAcquireFor(Duration limit) noexcept;

private:
    sem_t semaphore_{};
};

class RealThread : NonCopyable {
public:
    /// Throws `std::system_error`.
    void start(std::move_only_function<void()> function);
    void join() noexcept;

    /// The kernel's number for the thread. Blocks until the thread has begun.
    [[nodiscard]] int id() const noexcept;

    /// Stops the thread for good, wherever it is, so that it cannot go on to use memory that has been freed.
    void freeze() noexcept;

private:
    std::thread thread_;
    std::atomic<int> id_ = 0;
};

struct RealThreadStatus {
    std::string name;
    bool isBlocked;
    Duration cpuTime;
};

/// None if the thread has gone, or there is no `/proc`.
[[nodiscard]] std::optional<RealThreadStatus> statusOfRealThread(int id);

/// The real name of each simulated thread begins with this, and so does that of any thread that it starts.
inline constexpr std::string_view markOfSimulatedThread = "sim:";

void nameThisRealThread(const std::string& name) noexcept;

/// For a run's first thread, from which the others inherit it. Only one of them runs at a time, and the baton passes
/// several times as quickly within one CPU as between two.
void prepareThisRealThreadForBaton() noexcept;

/// Blocks until stderr has taken the text.
void printToStderr(std::string_view text) noexcept;

} // namespace pinwheel::detail::sim
