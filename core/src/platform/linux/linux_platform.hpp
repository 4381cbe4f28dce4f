#pragma once

#include <pinwheel/core/detail/platform/platform.hpp>

#include <ctime>

namespace pinwheel::detail {

/// The real machine. Each group of calls is defined in the file of its subject, in this folder.
class LinuxPlatform final : public Platform {
public:
    [[nodiscard]] bool isSimulated() const noexcept override { return false; }

    Clock::time_point monotonicTime() noexcept override;
    std::chrono::sys_seconds calendarTime() noexcept override;
    std::chrono::system_clock::time_point exactCalendarTime() noexcept override;
    CycleCounter cycleCounter(CycleSource source) override;
    ReactorCounter counterForReactor(const CycleCounter& configured) noexcept override;
    void sleep(Duration length) noexcept override;
    Duration exchangeTimerSlack(Duration slack) noexcept override;

    std::unique_ptr<PlatformThread> startThread(std::move_only_function<void()> function) override;
    void nameThisThread(const char* name) noexcept override;
    void allowThreadSwitch() noexcept override {}
    int processId() noexcept override;
    bool processIsKilled() noexcept override { return false; }
    std::vector<unsigned> cpusOfMainThread() override;
    std::vector<unsigned> cpusOfThisThread() override;
    Result<void> setCpusOfThisThread(std::span<const unsigned> cpus) noexcept override;

    void park(std::condition_variable& place, std::unique_lock<std::mutex>& lock, Clock::time_point until,
              const char* what) noexcept override;
    void unparkOne(std::condition_variable& place) noexcept override;
    void unparkAll(std::condition_variable& place) noexcept override;

    std::unique_ptr<Poller> makePoller(bool useEpollPwait2) override;
    Descriptor makeEventFd() override;
    void signalEventFd(int fd) noexcept override;
    bool isReadableNow(int fd) noexcept override;
    void close(int fd) noexcept override;

    std::unique_ptr<SignalQueue> catchSignals(std::span<const int> numbers) override;
};

/// How often a real thread has tried to wake a simulated reactor, whose eventfd is no real one. Any thread.
[[nodiscard]] std::uint64_t strayWakeUps() noexcept;

[[nodiscard]] inline timespec toTimespec(Duration duration) noexcept {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
    return {seconds.count(), (duration - seconds).count()};
}

} // namespace pinwheel::detail
