#pragma once

#include <pinwheel/core/detail/platform/platform.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pinwheel::detail {

/// Owns one of the library's threads, as `std::thread` would.
class Thread {
public:
    /// Owns no thread.
    Thread() = default;
    explicit Thread(std::unique_ptr<PlatformThread> started) noexcept : started_{std::move(started)} {}

    [[nodiscard]] bool joinable() const noexcept { return started_ != nullptr; }

    void join() noexcept {
        started_->join();
        started_.reset();
    }

    void detach() noexcept {
        started_->detach();
        started_.reset();
    }

private:
    std::unique_ptr<PlatformThread> started_;
};

/// Starts one of the library's own threads, under a name for `top -H` and `perf`. Throws `std::system_error`.
[[nodiscard]] Thread startThread(const std::string& name, std::move_only_function<void()> function);

/// As `startThread`, on `cpus`. If `cpus` is empty, the thread gets the main thread's CPUs.
[[nodiscard]] Thread startHelperThread(const std::string& name, std::vector<unsigned> cpus,
                                       std::move_only_function<void()> function);

/// The affinity mask of the process's main thread, which Pinwheel never pins. Any thread.
[[nodiscard]] inline std::vector<unsigned> processCpus() { return platform().cpusOfMainThread(); }

/// Where helpers run: on the CPUs that were chosen for them, or on the process's if none were. Any thread.
[[nodiscard]] inline std::vector<unsigned> cpusForHelpers(const std::vector<unsigned>& chosen) {
    return chosen.empty() ? processCpus() : chosen;
}

[[nodiscard]] inline std::vector<unsigned> thisThreadsCpus() { return platform().cpusOfThisThread(); }

/// Lets the calling thread run on exactly `cpus`. A new thread inherits its creator's mask, which for a pinned thread
/// is one CPU, so a new thread needs this call.
inline Result<void> confineThisThread(std::span<const unsigned> cpus) { return platform().setCpusOfThisThread(cpus); }

/// A stop waits for running reactors and for the library's own threads, so they must not block to wait for a stop.
/// False on those threads.
[[nodiscard]] bool mayBlockThisThread() noexcept;

/// Makes `isExitingFromInside` work on the calling thread. `startThread` does that for the library's own threads.
void detectExitOnThisThread() noexcept;

/// Whether the calling thread called `std::exit` while it ran a reactor, or is one of the library's threads and called
/// it. Such a thread never goes back to its work. So a static destructor that it runs must not wait for a stop, nor
/// free what the other threads use.
[[nodiscard]] bool isExitingFromInside() noexcept;

} // namespace pinwheel::detail
