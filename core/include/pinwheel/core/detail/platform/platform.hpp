#pragma once

// The platform seam. A simulation can replay a run only if nothing reaches the real machine behind its back. So core
// asks for every clock reading, thread, sleep, poll and signal through the calling thread's Platform, and for every
// file through its FilePlatform. Only the sources in `platform/linux` call the kernel.
//
// Each call stands for about one system call, beside which an indirect call is free. A yield, a spawn and a message to
// a reactor that is awake make none.

#include <pinwheel/core/cycle_counter.hpp>
#include <pinwheel/core/detail/io/descriptor.hpp>
#include <pinwheel/core/result.hpp>
#include <pinwheel/core/time.hpp>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pinwheel::detail {

/// The three ways to choose a CycleCounter.
enum class CycleSource : std::uint8_t { Automatic, Tsc, Monotonic };

/// What one reactor measures its time with.
struct ReactorCounter {
    CycleCounter counter;
    /// Reads `counter` between two steps of the loop. No lock is held there, so a simulation can run another thread.
    Cycles (*readBetweenSteps)() noexcept;
    /// Reads `counter`, and lets no simulated time pass. It is for readings whose number must not steer a simulation.
    Cycles (*readUnnoticed)() noexcept;
};

/// A started thread. Its owner must join or detach it, once.
class PlatformThread {
public:
    virtual ~PlatformThread() = default;
    virtual void join() noexcept = 0;
    virtual void detach() noexcept = 0;
};

/// An edge-triggered set of descriptors, as epoll is.
class Poller {
public:
    enum class Interest : std::uint8_t { Input, InputAndOutput };

    struct Event {
        void* token;      ///< As given to `add`.
        bool readable;    ///< Also after a hang-up or an error.
        bool writable;    ///< Also after an error.
        bool exceptional; ///< A hang-up, an error or urgent data.
        bool hungUp;      ///< The peer will send nothing more, though some of its input may be unread.
    };

    struct Batch {
        std::span<const Event> events; ///< Valid until the next `wait`.
        bool complete;                 ///< No further event was ready.
    };

    virtual ~Poller() = default;

    [[nodiscard]] virtual Result<void> add(int fd, Interest interest, void* token) noexcept = 0;
    virtual void remove(int fd) noexcept = 0;
    /// Blocks for at most `timeout`. A signal ends the wait early, with a batch that is empty and not complete.
    [[nodiscard]] virtual Batch wait(Duration timeout) noexcept = 0;
};

/// Catches some signals for as long as it lives, and queues their numbers.
class SignalQueue {
public:
    virtual ~SignalQueue() = default;

    /// Readable while the queue has a number.
    [[nodiscard]] virtual int fd() const noexcept = 0;
    [[nodiscard]] virtual bool empty() const noexcept = 0;
    [[nodiscard]] virtual std::optional<int> tryPop() noexcept = 0;
};

/// What a thread that has nothing to do waits for. A report of a deadlock leaves such a thread out.
inline constexpr const char* idleWait = "work";

/// All that core asks of the machine, but for files. Any thread may make any call.
class Platform {
public:
    [[nodiscard]] virtual bool isSimulated() const noexcept = 0;

    // Clocks.

    [[nodiscard]] virtual Clock::time_point monotonicTime() noexcept = 0;
    /// The cheaper of the two.
    [[nodiscard]] virtual std::chrono::sys_seconds calendarTime() noexcept = 0;
    [[nodiscard]] virtual std::chrono::system_clock::time_point exactCalendarTime() noexcept = 0;
    [[nodiscard]] virtual CycleCounter cycleCounter(CycleSource source) = 0;
    /// A Config may have been made on another platform, whose counter must not steer this one's reactors.
    [[nodiscard]] virtual ReactorCounter counterForReactor(const CycleCounter& configured) noexcept = 0;
    /// Blocks the calling thread. A signal ends the sleep early.
    virtual void sleep(Duration length) noexcept = 0;
    /// Sets how far the calling thread's sleeps may run over, and gives the setting before. Zero changes nothing.
    virtual Duration exchangeTimerSlack(Duration slack) noexcept = 0;

    // Threads.

    /// Throws `std::system_error`.
    [[nodiscard]] virtual std::unique_ptr<PlatformThread> startThread(std::move_only_function<void()> function) = 0;
    /// For `top -H` and `perf`. Linux keeps 15 bytes.
    virtual void nameThisThread(const char* name) noexcept = 0;
    /// Lets a simulation run other threads here. On a reactor's loop only, with no lock held.
    virtual void allowThreadSwitch() noexcept = 0;
    /// Differs in a forked child.
    [[nodiscard]] virtual int processId() noexcept = 0;
    /// Whether the process has been killed, and runs on only to unwind its stacks. A real process never does.
    [[nodiscard]] virtual bool processIsKilled() noexcept = 0;
    /// These two give an affinity mask, in rising order, or throw `std::system_error`.
    [[nodiscard]] virtual std::vector<unsigned> cpusOfMainThread() = 0;
    [[nodiscard]] virtual std::vector<unsigned> cpusOfThisThread() = 0;
    [[nodiscard]] virtual Result<void> setCpusOfThisThread(std::span<const unsigned> cpus) noexcept = 0;

    // Parking, which the rest of the library reaches through ThreadCondition.

    /// Releases `lock` while the thread blocks. It returns at `until`, when it is unparked, or spuriously. `what` is
    /// shown as what the thread waits for.
    virtual void park(std::condition_variable& place, std::unique_lock<std::mutex>& lock, Clock::time_point until,
                      const char* what) noexcept = 0;
    virtual void unparkOne(std::condition_variable& place) noexcept = 0;
    virtual void unparkAll(std::condition_variable& place) noexcept = 0;

    // Polling.

    /// These two throw `std::system_error`.
    [[nodiscard]] virtual std::unique_ptr<Poller> makePoller(bool useEpollPwait2) = 0;
    [[nodiscard]] virtual Descriptor makeEventFd() = 0;
    /// Gives each Poller that has this descriptor an event.
    virtual void signalEventFd(int fd) noexcept = 0;
    /// Whether a read would not block now, whatever edges have been reported.
    [[nodiscard]] virtual bool isReadableNow(int fd) noexcept = 0;
    /// Closes a descriptor of any kind.
    virtual void close(int fd) noexcept = 0;

    // Signals.

    /// Throws if a signal cannot be caught, or another queue has it.
    [[nodiscard]] virtual std::unique_ptr<SignalQueue> catchSignals(std::span<const int> numbers) = 0;

protected:
    ~Platform() = default;
};

/// Never null. Each thread starts out with Linux.
extern thread_local constinit Platform* thisPlatform [[gnu::tls_model("initial-exec")]];

[[nodiscard]] inline Platform& platform() noexcept { return *thisPlatform; }

/// The platform's time, real or simulated. Unlike `now()`, it ignores a reactor's ManualClock.
[[nodiscard]] inline Clock::time_point realNow() noexcept { return platform().monotonicTime(); }

} // namespace pinwheel::detail
